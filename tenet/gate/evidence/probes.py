"""Code put into a scratch copy, to see which lines run and to bend the values that they give.

A probe leaves an empty file in a folder, which works from subprocesses and test sandboxes alike.
A bent value keeps its type and, where it can, its truth: only a test of the value itself notices.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tree_sitter import Node

from tenet.gate.evidence import syntax
from tenet.gate.evidence.paths import family_of

Edit = tuple[int, int, str]  # Replace these bytes with this text.

BENT = "bent"  # The mark left when bending made a difference.

_PYTHON = """
import collections.abc as abc, copy, datetime, enum, functools, numbers, pathlib, types
from os import O_CREAT, close, open
seen = set()
def mark(name):
    if name not in seen:
        seen.add(name)
        try: close(open(FOLDER + "/" + name, O_CREAT))
        except OSError: pass
def bend(v, far=False, depth=0):
    try: new = other(v, far, depth) if depth < 6 else v
    except Exception: return v
    if new is not v and not isinstance(new, (types.FunctionType, abc.Iterator)): mark("bent")
    return new
kept = []
def first(v):
    if not kept: kept.append(v)
    elif type(v) in (str, int, float, bool, bytes, tuple) and repr(v) != repr(kept[0]): mark("bent")
    return kept[0]
def other(v, far, depth):
    inner, kind = (lambda item: bend(item, far, depth + 1)), type(v)
    if isinstance(v, bool): return not v
    if isinstance(v, enum.Enum): return next((member for member in kind if member is not v), v)
    if far and isinstance(v, numbers.Number): return kind(v - 10**6)
    if far and isinstance(v, (str, bytes)): return kind("~" if isinstance(v, str) else b"~")
    if isinstance(v, numbers.Number): return kind(v + (2 if v == -1 else 1))
    if isinstance(v, str): return kind(v[:1] + "~" + v[1:] + "~")
    if isinstance(v, (bytes, bytearray)): return kind(v + b"~")
    if isinstance(v, (datetime.date, datetime.timedelta)): return v + datetime.timedelta(1, 3661)
    if isinstance(v, pathlib.PurePath): return v.with_name("~" + v.name)
    if isinstance(v, (dict, list, tuple, set, frozenset, abc.MutableSequence)):
        old = list(v.values() if isinstance(v, dict) else v)
        items = [inner(item) for item in old]
        same = all(a is b for a, b in zip(old, items))
        if isinstance(v, dict):
            new = copy.copy(v)
            for key, item in zip(list(v), items): new[key] = item
            if same or far: new["~"] = 1
            return new
        if hasattr(v, "_make"): return v if same else v._make(items)
        if same and kind is tuple and old: return v
        if far and kind is not tuple: items, same = items[::-1], True
        return kind(items + (items[-1:] or [1]) if same else items)
    if isinstance(v, abc.Iterator) and not hasattr(v, "__enter__") and not hasattr(v, "__dict__"):
        return (inner(item) for item in v)
    if kind in (types.FunctionType, functools.partial) and depth == 0:
        if getattr(getattr(v, "__code__", None), "co_flags", 0) & 0x280: return v
        return functools.wraps(v)(lambda *args, **kwargs: inner(v(*args, **kwargs)))
    if callable(v) or depth > 1 or isinstance(v, types.ModuleType) or hasattr(v, "__del__"): return v
    plain = {k: x for k, x in vars(v).items() if isinstance(x, (numbers.Number, str, bytes, list, dict))}
    if not plain: return v
    new = copy.copy(v)
    if new is not v: vars(new).update({k: inner(x) for k, x in plain.items()})
    return new
"""

# Declarations are hoisted, so these can go last and leave the file's own first lines alone.
_JAVASCRIPT = """
function _tenetMark(name) {
  var seen = _tenetMark.seen || (_tenetMark.seen = {});
  if (seen[name]) return;
  seen[name] = true;
  try {
    var fs = process.getBuiltinModule ? process.getBuiltinModule("fs") : require("fs");
    fs.closeSync(fs.openSync(FOLDER + "/" + name, "w"));
  } catch (error) {}
}
function _tenetFirst(v) {
  if (!("kept" in _tenetFirst)) _tenetFirst.kept = v;
  else if (typeof v !== "object" && !Object.is(v, _tenetFirst.kept)) _tenetMark("bent");
  return _tenetFirst.kept;
}
function _tenetBend(v, far, depth) {
  depth = depth || 0;
  var inner = function (item) { return _tenetBend(item, far, depth + 1); };
  var bent = function (item) { _tenetMark("bent"); return item; };
  var tag = Object.prototype.toString.call(v).slice(8, -1);
  if (v === null || v === undefined || depth > 5) return v;
  if (typeof v === "boolean") return bent(!v);
  if (far && typeof v === "number") return bent(isFinite(v) ? v - 1e6 : 0);
  if (far && typeof v === "string") return bent("~");
  if (typeof v === "number") return isFinite(v) ? bent(v + (v === -1 ? 2 : 1)) : v;
  if (typeof v === "bigint") return bent(v + BigInt(1));
  if (typeof v === "string") return bent(v.slice(0, 1) + "~" + v.slice(1) + "~");
  if (tag === "Date") return bent(new Date(+v + 90061000));
  if (tag === "Promise") return v.then(inner);
  if (tag === "Function" && !depth && typeof Proxy === "function")
    return new Proxy(v, { apply: function (f, self, args) { return inner(Reflect.apply(f, self, args)); } });
  if (tag === "Set") return bent(new v.constructor(inner(Array.from(v))));
  if (tag === "Map")
    return bent(new v.constructor(Array.from(v, function (p) { return [p[0], inner(p[1])]; })));
  if (ArrayBuffer.isView(v) && v.map && v.length) return v.map(inner);
  if (tag === "Array") {
    var items = v.map(inner), same = items.every(function (item, i) { return Object.is(item, v[i]); });
    if (far) items.reverse();
    return bent(same || far ? items.concat(v.length ? [v[0]] : [1]) : items);
  }
  var parent = Object.getPrototypeOf(v);
  if (tag !== "Object" || v.$$typeof || (parent && Object.getPrototypeOf(parent))) return v;
  var copy = Object.create(parent), differs = false;
  Object.keys(v).forEach(function (key) {
    copy[key] = inner(v[key]);
    differs = differs || !Object.is(copy[key], v[key]);
  });
  if (far) return bent(Object.assign(copy, { "~": 1 }));
  return differs ? copy : Object.keys(v).length ? v : bent({ "~": 1 });
}
"""

_GO = """
import ("os"; "reflect"; "sync")
var _tenetSeen sync.Map
func _tenetMark(name string) {
	if _, seen := _tenetSeen.LoadOrStore(name, true); !seen { os.WriteFile(FOLDER+"/"+name, nil, 0600) }
}
func _tenetBend(pointer interface{}) { _tenetOther(reflect.ValueOf(pointer).Elem(), 0) }
func _tenetOther(v reflect.Value, depth int) {
	if !v.CanSet() || depth > 5 { return }
	switch kind := v.Kind(); {
	case kind == reflect.Bool: v.SetBool(!v.Bool())
	case kind >= reflect.Int && kind <= reflect.Int64: v.SetInt(v.Int() + 1)
	case kind >= reflect.Uint && kind <= reflect.Uint64: v.SetUint(v.Uint() + 1)
	case kind == reflect.Float32 || kind == reflect.Float64: v.SetFloat(v.Float() + 1)
	case kind == reflect.String: v.SetString("~" + v.String() + "~")
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := 0; i < v.Len(); i++ { _tenetOther(v.Index(i), depth+1) }
		return
	case kind == reflect.Struct:
		for i := 0; i < v.NumField(); i++ { _tenetOther(v.Field(i), depth+1) }
		return
	default: return
	}
	_tenetMark("bent")
}
"""


@dataclass(frozen=True)
class Dialect:
    mark: str
    bend: str
    far: str  # A coarser bend, for tests that rightly check a part, a range or an order.
    negate: str
    nothing: str
    crash: str  # Appended to a file, stops it from loading.
    freeze: str = ""


DIALECTS = {
    "python": Dialect(
        '_tenet["mark"]("{}")',
        '_tenet["bend"](({}))',
        '_tenet["bend"](({}), True)',
        "(not ({}))",
        "pass",
        "\nraise OSError\n",
        '_tenet["first"](({}))',
    ),
    "javascript": Dialect(
        '_tenetMark("{}")',
        "_tenetBend(({}))",
        "_tenetBend(({}), true)",
        "(!({}))",
        ";",
        "\nthrow new Error();\n",
        "_tenetFirst(({}))",
    ),
    "go": Dialect(
        '_tenetMark("{}")',
        "func() {type} {{ var _v {type} = {}; _tenetBend(&_v); return _v }}()",
        'func() (_z {type}) {{ var _ {type} = {}; _tenetMark("bent"); return }}()',
        "!({})",
        "",
        "\nfunc init() { panic(0) }\n",
    ),
}


def _first_statement(block: Node) -> Node | None:
    real = (s for s in syntax.parts(block) if not syntax.is_prose(s) and s.type != "future_import_statement")
    return next(real, None)


def _before(statement: Node, data: bytes, code: str) -> Edit:
    lead = data[data.rfind(b"\n", 0, statement.start_byte) + 1 : statement.start_byte].removeprefix(
        b"\xef\xbb\xbf"
    )
    return statement.start_byte, statement.start_byte, code + ("; " if lead.strip() else f"\n{lead.decode()}")


def mark_block(path: str, data: bytes, block: Node, name: str) -> list[Edit]:
    code = DIALECTS[family_of(path)].mark.format(name)
    first = _first_statement(block)
    if first is None:
        return []
    if family_of(path) == "python":
        return [_before(first, data, code)]
    return [(first.start_byte, first.start_byte, f"{code}; ")]


def edited(path: str, data: bytes, edits: Sequence[Edit], marks: Path, loaded: str) -> dict[str, bytes]:
    """The files to write for these edits. `loaded` is the mark that loading the file leaves."""
    root = syntax.parse(path, data)
    first = _first_statement(root) if root else None
    if root is None or first is None:
        return {}
    family, folder = family_of(path), json.dumps(str(marks))
    mark = DIALECTS[family].mark.format(loaded)
    files, end = {}, len(data)
    if family == "python":
        own = [_before(first, data, f'_tenet = {{"FOLDER": {folder}}}; exec({_PYTHON!r}, _tenet); {mark}')]
    elif family == "go":
        own = [(end, end, f"\nfunc init() {{ {mark} }}\n")]
        helper = syntax.text(first) + _GO.replace("FOLDER", folder)
        files[Path(path).with_name("tenet_probe.go").as_posix()] = helper.encode()
    else:
        top = data.find(b"\n") + 1 if data.startswith(b"#!") else 0
        own = [(top, top, "// @ts-nocheck\n/* eslint-disable */\n")]
        own += [(end, end, f"\n;{_JAVASCRIPT.replace('FOLDER', folder)}{mark};\n")]
    for start, stop, code in sorted([*own, *edits], key=lambda edit: edit[:2])[::-1]:
        data = data[:start] + code.encode() + data[stop:]
    return files | {path: data}
