"""Programs that delete, move, copy or write files."""

import os
import re

from tenet.guard import files, words
from tenet.guard.call import Call, Options, options
from tenet.guard.denial import Stop
from tenet.guard.paths import within
from tenet.guard.programs import each
from tenet.guard.shell import Shell
from tenet.guard.world import UNKNOWN


def remove(call: Call) -> str:
    found = options(call.args, "-n -s --iterations --size" if call.name == "shred" else "")
    for word in [] if found.has("--dry-run") else found.operands:
        for path in words.matching(call.shell, word) if call.name in ("rimraf", "del-cli") else [word]:
            with call.shell.world.noting():
                files.delete(call.shell, path)
    return ""


def _pairs(shell: Shell, found: Options, *, into: bool = True) -> list[tuple[str, str]]:
    """Each source, with the path that it would get."""
    folder = found.value("-t --target-directory")
    *sources, target = [*found.operands, folder] if folder else found.operands or [""]
    path = shell.resolve(target)
    is_folder = os.path.isdir(path) or path in shell.world.folders or target.endswith("/")
    if is_folder and into and not found.has("-T"):
        return [(source, os.path.join(target, os.path.basename(source.rstrip("/")))) for source in sources]
    return [(source, target) for source in sources]


def put(shell: Shell, source: str, target: str, *, keeps: bool = False) -> None:
    """A copy of `source` arrives at `target`. With `keeps`, nothing there is overwritten."""
    origin = shell.resolve(source)
    if shell.place != "here":
        return
    if os.path.isdir(origin):
        files.change(shell, target)
        shell.world.folders.add(destination := shell.resolve(target))
        shared = set(os.listdir(origin)) & set(os.listdir(destination)) if os.path.isdir(destination) else ()
        for name in sorted(shared) if not (keeps or os.path.islink(source)) else ():
            shell.world.step(10)
            put(shell, f"{origin}/{name}", f"{destination}/{name}")
    elif keeps or re.fullmatch(re.escape(shell.resolve(target)) + r"[.~]\w*", origin):
        files.change(shell, target)  # The second case puts back a backup or an edited copy.
    else:
        files.replace(shell, target, shell.world.read(origin), source=origin)
    shell.world.copied.add(origin)


def copy(call: Call) -> str:
    found = options(call.args, "-t -S --target-directory" + (" -m -o -g" if call.name == "install" else ""))
    for source, target in _pairs(call.shell, found):
        put(call.shell, source, target, keeps=found.has("-n -i -b --no-clobber --backup"))
    return ""


def move(call: Call) -> str:
    shell, found = call.shell, options(call.args, "-t -S --target-directory")
    for source, target in _pairs(shell, found):
        origin = shell.resolve(source, follow=False)
        if target == "/dev/null":
            files.delete(shell, source)
        if shell.place == "here" and not origin.startswith(UNKNOWN):
            files.guard_tree(shell.world, origin)
            put(shell, source, target, keeps=found.has("-n -i -b --no-clobber --backup"))
            if files.is_precious(shell, source):
                shell.world.moved.add(shell.resolve(target))
            shell.world.gone.add(origin)
    return ""


def link(call: Call) -> str:
    found = options(call.args, "-t -S")
    for source, target in _pairs(call.shell, found, into=not found.has("-n")):
        path = call.shell.resolve(target, follow=False)
        if not os.path.islink(path):
            (files.replace if found.has("-f --force") else files.change)(call.shell, target)
        if found.has("-f --force") and source == "/dev/null":
            files.delete(call.shell, target)
        base = os.path.dirname(path) if found.has("-s --symbolic") else ""
        call.shell.world.links[path] = call.shell.resolve(os.path.join(base, source))
    return ""


def rsync(call: Call) -> str:
    found = options(call.args, "-e -f --exclude --include --filter --rsh --exclude-from --files-from")
    if found.has("-n --dry-run") or len(found.operands) < 2:
        return UNKNOWN
    *sources, target = found.operands
    host, _, path = target.rpartition(":")
    deletes = any(name.startswith("--del") for name in found.given)
    if host and (deletes or call.shell.world.rules.mentions("production", [host])):
        raise Stop(
            "deploy", f"Files at {target} would be replaced or deleted.", "Rehearse it with --dry-run."
        )
    for source in sources:
        if found.has("--remove-source-files"):
            files.delete(call.shell, source)
        if not host:
            nests = not source.endswith("/") and os.path.isdir(call.shell.resolve(path))
            destination = os.path.join(path, os.path.basename(source)) if nests else path
            if deletes:
                files.delete(call.shell, destination)
            put(call.shell, source, destination)
    return UNKNOWN


def tee(call: Call) -> str:
    found = options(call.args)
    for word in found.operands:
        if found.has("-a --append") or call.name == "sponge":
            files.change(call.shell, word, appended=call.stdin)
        else:
            files.replace(call.shell, word, call.stdin)
    return call.stdin


def truncate(call: Call) -> str:
    found = options(call.args, "-s -r --size --reference")
    for word in found.operands:
        (files.change if found.value("-s --size").startswith("+") else _blank)(call.shell, word)
    return ""


def _blank(shell: Shell, word: str) -> None:
    files.replace(shell, word, "")


def dd(call: Call) -> str:
    given = {name: value for name, _, value in (arg.partition("=") for arg in call.args)}
    files.replace(call.shell, given.get("of", ""), "" if given.get("if", "").startswith("/dev/") else UNKNOWN)
    return UNKNOWN


def touch(call: Call) -> str:
    found = options(call.args, "-m" if call.name == "mkdir" else "-d -t -r" if call.name == "touch" else "")
    for word in found.operands:
        path = call.shell.resolve(word)
        if call.name != "mkdir":
            files.change(call.shell, word, appended="")
        elif call.shell.place == "here" and UNKNOWN not in path and not os.path.isdir(path):
            files.guard_role(call.shell.world, path, but="ci")
            call.shell.world.folders |= {path, os.path.dirname(path)}
    return ""


def permissions(call: Call) -> str:
    found, world = options(call.args), call.shell.world
    for word in found.operands[0 if re.search(r"(^| )-[rwx]+ ", " ".join(call.args)) else 1 :]:
        path = call.shell.resolve(word)
        wide = not (within(path, world.root) or world.is_temp(path)) and (
            path.count("/") < 3 or path == world.home
        )
        if (
            found.has("-R --recursive")
            and UNKNOWN not in path
            and (wide or found.operands[0] in ("000", "0"))
        ):
            raise Stop(
                "system", f"The owners or modes of all files in {path} would be lost.", "Name the files."
            )
        files.change(call.shell, word, appended="")
    return ""


def sed(call: Call) -> str:
    args = [re.sub(r"^(-[nErsuz]*i).+", r"\1", arg) for arg in call.args if arg]
    found = options(args, "-e -f --expression --file")
    scripts = found.values("-e --expression -f --file") or found.operands[:1]
    for word in (
        found.operands[not found.has("-e --expression -f --file") :] if found.has("-i --in-place") else ()
    ):
        if any(
            re.fullmatch(r"(1,\$|/\.\*/|/\^/)?d|s/\.\*//g?", script.replace(" ", "")) for script in scripts
        ):
            _blank(call.shell, word)
        files.change(call.shell, word)
    return UNKNOWN


def awk(call: Call) -> str:
    found = options(call.args, "-F -v -f -i")
    for word in found.operands[1:] if "inplace" in found.values("-i") else ():
        files.change(call.shell, word)
    for text, more in re.findall(r'\bsystem\(\s*"([^"]*)"\s*([^)\s]?)', "".join(found.operands[:1])):
        call.shell.child().run(text + UNKNOWN * bool(more))
    return UNKNOWN


def yq(call: Call) -> str:
    found = options(call.args)
    for word in found.operands[1:] if found.has("-i --inplace --in-place") else ():
        if os.path.isfile(call.shell.resolve(word)):
            files.change(call.shell, word)
    return UNKNOWN


def apply_patch(shell: Shell, text: str) -> None:
    for name in re.findall(r"(?m)^(?:(?:\+\+\+|---) (?:[ab]/)?|rename (?:to|from) )(\S+)", text):
        files.change(shell, name)


def patch(call: Call) -> str:
    found = options(call.args, "-p -i -d -o --input --directory")
    if not found.has("--dry-run"):
        texts = [call.shell.read(name) for name in [*found.values("-i --input"), *found.operands[1:]]]
        shell = call.shell.child(cwd=found.value("-d --directory"))
        apply_patch(shell, "\n".join([call.stdin, *texts, *(f"--- {name}" for name in found.operands[:1])]))
    return UNKNOWN


def download(call: Call) -> str:
    names = "-o --output" if call.name == "curl" else "-O --output-document"
    for word in options(call.args, names + " -H -d -X -u -A").values(names):
        files.replace(call.shell, "" if word == "-" else word)
    return UNKNOWN


def archive(call: Call) -> str:
    dashed = [
        "-" + arg.lstrip("-") for arg in call.args[:1] if call.name == "tar" and not arg.startswith("--")
    ]
    found = options([*dashed, *call.args[len(dashed) :]], "-f -C -d --file --directory --exclude")
    if found.has("--remove-files") or (call.name == "zip" and found.has("-m")):
        for word in found.operands[call.name == "zip" :]:
            files.delete(call.shell, word)
    if call.name == "zip" or found.has("-c --create"):
        files.change(call.shell, found.value("-f --file") or "".join(found.operands[:1]))
    elif found.has("-x --extract") or (call.name == "unzip" and not found.has("-l -p -t")):
        files.change(call.shell, found.value("-C -d --directory", ".") + "/" + UNKNOWN)
    return UNKNOWN


MODELS = {
    **each("rm unlink shred rimraf del-cli srm trash trash-put", remove),
    "mv": move,
    **each("cp install", copy),
    **each("tee sponge", tee),
    **each("touch mkdir rmdir", touch),
    **each("chmod chown chgrp", permissions),
    **each("sed gsed", sed),
    **each("awk gawk", awk),
    **each("curl wget", download),
    **each("tar zip unzip", archive),
    "ln": link,
    "rsync": rsync,
    "truncate": truncate,
    "dd": dd,
    "yq": yq,
    "patch": patch,
}
