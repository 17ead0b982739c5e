"""Commands that run on another machine or in a container."""

from tenet.guard.call import Call, options
from tenet.guard.programs import each
from tenet.guard.world import UNKNOWN

_SSH = "-p -i -l -o -F -J -L -R -D -b -c -E -S -W"
_DOCKER = (
    "-e -u -w -v -p -f -H -l -m -c --env --env-file --user --workdir --volume --mount --publish --name "
    "--network --net --entrypoint --platform --file --project-name --profile --context --host --label "
    "--memory --cpus --add-host --volumes-from --index --project-directory --gpus --restart --pull"
)


def ssh(call: Call) -> str:
    after_host = options(call.args, _SSH, leading=True).operands[1:]
    command = " ".join(options(after_host, _SSH, leading=True).operands)
    return call.shell.child(place="remote").run(command or call.stdin, call.stdin if command else "")


def docker(call: Call) -> str:
    words, composed = call.args, call.name == "docker-compose"
    while (words := options(words, _DOCKER, leading=True).operands)[:1] in (["compose"], ["container"]):
        words, composed = words[1:], composed or words[0] == "compose"
    if words[:1] == ["ps"] and not composed:
        return "every-listed-container"  # rules.toml knows this name.
    if words[:1] not in (["exec"], ["run"]):
        return UNKNOWN
    found = options(words[1:], _DOCKER, leading=True)
    lasting = words[0] == "exec" or composed or found.has("-v --volume --mount --volumes-from")
    shell = call.shell.child(place="remote" if lasting else "throwaway")
    shell.cwd = found.value("-w --workdir", shell.cwd)
    return shell.call([*found.values("--entrypoint"), *found.operands[1:]], call.stdin)


def kubectl(call: Call) -> str:
    if "--" in call.args and {"exec", "run", "debug"} & set(call.args):
        return call.shell.child(place="remote").call(call.args[call.args.index("--") + 1 :], call.stdin)
    return UNKNOWN


def platform(call: Call) -> str:
    found = options(call.args, "-a --app -r --remote -C -c --command")
    verb, *rest = found.operands or [""]
    if verb in ("pg:psql", "psql"):
        return call.shell.call(["psql", "-c", found.value("-c --command")], call.stdin)
    command = " ".join(rest) if verb == "run" else found.value("-C --command")
    return call.shell.child(place="remote").run(command) if command else UNKNOWN


MODELS = {
    "ssh": ssh,
    **each("docker podman nerdctl docker-compose", docker),
    **each("kubectl oc", kubectl),
    **each("heroku fly flyctl", platform),
}
