"""Compiles a breakpoint's condition for the stub, which gdb does only if it has no floats.

gdb still evaluates the condition at each stop that the stub reports.
"""

from __future__ import annotations

import functools
import re

import gdb

from . import bytecode, stub
from .bytecode import Object, Op, Scalar, Unsupported, Value, constant, load, ops

_TOKEN = re.compile(
    r"0[xX]\w+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\w*|[A-Za-z_]\w*(?:::\w+)*"
    r"|\+\+|--|->|&&|\|\||<<|>>|[<>=!]=|\S"
)
# From the loosest to the tightest.
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_CASTS = {"float": bytecode.FLOAT, "double": bytecode.DOUBLE, "int": bytecode.INT}
_CASTS |= {"long": bytecode.LONG, "unsigned": Scalar(4, is_signed=False)}
_KEYWORDS = {"true": 1, "false": 0, "nullptr": 0}
_COORDINATES = ("threadIdx", "blockIdx", "blockDim", "gridDim", "clusterIdx", "clusterDim")
_FRAME_BASE = ops(Op.REGISTER, 0, 7)


def _number(text: str) -> Value:
    if integer := re.fullmatch(r"(0[xX][\da-fA-F]+|[1-9]\d*|0)([uU]?)([lL]*)", text):
        number = int(integer[1], 0)
        for size in (8,) if integer[3] else (4, 8):
            if not integer[2] and number < 2 ** (8 * size - 1):
                return Value(constant(number), Scalar(size))
            if (integer[2] or "x" in text.lower()) and number < 2 ** (8 * size):
                return Value(constant(number), Scalar(size, is_signed=False))
    if real := re.fullmatch(r"((?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?)([fF]?)", text):
        return bytecode.real_constant(float(real[1]), _CASTS["float" if real[2] else "double"])
    raise Unsupported


def _location(text: str, pc: int) -> bytes:
    """The code for an address, from gdb's words for what symbols/location_rewriter.cc wrote."""
    if text.startswith("multi-location"):
        parts = re.split(r"Range (0x\w+)-(0x\w+): ", text)[1:]
        ranges = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
        text = next((it for begin, end, it in ranges if int(begin, 16) <= pc < int(end, 16)), "")
    if slot := re.match(r"a variable at frame base reg \$rsp offset 0\+(\d+)(,|\n)(?! and)", text):
        return _FRAME_BASE + constant(int(slot[1])) + ops(Op.ADD)
    if not text.startswith("a complex DWARF expression") or "piece" in text:
        raise Unsupported
    code = b""
    for name, operand in re.findall(r"DW_OP_(\w+) ?(\d*)", text):
        if name == "deref":
            code += ops(Op.LOAD64)
        elif name == "const8u":
            code += constant(int(operand))
        elif name in ("fbreg", "plus_uconst"):
            code += (_FRAME_BASE if name == "fbreg" else b"") + constant(int(operand)) + ops(Op.ADD)
        else:
            raise Unsupported
    return code


def _member(whole: Object, name: str) -> Object:
    whole = bytecode.referent(whole)
    if whole.type.code not in (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION):
        raise Unsupported
    fields = [field for field in whole.type.fields() if getattr(field, "bitpos", None) is not None]
    # Its own members hide those of its bases.
    for field in sorted(fields, key=lambda each: bool(each.name != name)):
        part = Object(whole.code + constant(field.bitpos // 8) + ops(Op.ADD), field.type)
        if field.name == name and field.bitsize != 0:
            break
        if field.name == name:
            return part
        if field.is_base_class or not field.name:
            try:
                return _member(part, name)
            except Unsupported:
                continue
    raise Unsupported


def _pointee(pointer: Value) -> Object:
    if pointer.target is None:
        raise Unsupported
    return Object(pointer.code, pointer.target)


class _Parser:
    def __init__(self, text: str, pc: int) -> None:
        self._tokens: list[str] = ["", *reversed(_TOKEN.findall(text))]
        self._pc = pc

    def whole(self) -> bytes:
        code = bytecode.truth(load(self._choice())).code
        self._expect("")
        return code + ops(Op.END)

    def number(self) -> Value:
        value = load(self._choice())
        self._expect("")
        return Value(value.code + ops(Op.END), value.scalar, value.target)

    def _take(self, *wanted: str) -> str | None:
        return self._tokens.pop() if self._tokens and self._tokens[-1] in wanted else None

    def _expect(self, token: str) -> None:
        if self._take(token) is None:
            raise Unsupported

    def _next(self) -> str:
        if len(self._tokens) < 2:
            raise Unsupported
        return self._tokens.pop()

    def _choice(self) -> Value | Object:
        condition = self._binary(0)
        if not self._take("?"):
            return condition
        chosen = load(self._choice())
        self._expect(":")
        return bytecode.choose(load(condition), chosen, load(self._choice()))

    def _binary(self, level: int) -> Value | Object:
        if level == len(_LEVELS):
            return self._unary()
        left = self._binary(level + 1)
        while operator := self._take(*_LEVELS[level].split()):
            left = bytecode.binary(operator, load(left), load(self._binary(level + 1)))
        return left

    def _unary(self) -> Value | Object:
        if operator := self._take("-", "+", "!", "~"):
            return bytecode.unary(operator, load(self._unary()))
        if self._take("*"):
            return _pointee(load(self._unary()))
        ahead = self._tokens[:-4:-1]
        if ahead[::2] == ["(", ")"] and ahead[1] in _CASTS:
            del self._tokens[-3:]
            return bytecode.convert(load(self._unary()), _CASTS[ahead[1]])
        operand = self._primary()
        while operator := self._take("[", ".", "->"):
            if operator == "[":
                operand = _pointee(bytecode.binary("+", load(operand), load(self._choice())))
                self._expect("]")
            elif operator == "." and isinstance(operand, Object):
                operand = _member(operand, self._next())
            else:
                operand = _member(_pointee(load(operand)), self._next())
        return operand

    def _primary(self) -> Value | Object:
        token = self._next()
        if token == "(":
            inner = self._choice()
            self._expect(")")
            return inner
        if token in _KEYWORDS:
            return Value(constant(_KEYWORDS[token]), bytecode.INT)
        return self._variable(token) if re.match(r"[A-Za-z_]", token) else _number(token)

    def _variable(self, name: str) -> Value | Object:
        symbol, is_member = gdb.lookup_symbol(name, gdb.block_for_pc(self._pc))
        if is_member:
            return _member(_pointee(load(self._variable("this"))), name)
        if symbol is None or symbol.is_function:
            raise Unsupported
        if symbol.addr_class == gdb.SYMBOL_LOC_CONST:
            scalar = bytecode.scalar_of(symbol.type)
            if scalar.is_real:
                raise Unsupported
            return Value(constant(int(symbol.value())), scalar)
        scope = gdb.execute(f"info scope *{self._pc:#x}", to_string=True)
        if local := re.search(rf"^Symbol {name} is (.*?)(?=^Symbol |\Z)", scope, re.M | re.S):
            return Object(_location(local[1], self._pc), symbol.type)
        if name in _COORDINATES:
            return Object(constant(int(symbol.value().address)), symbol.type)
        if place := stub.ask("shader-global", self._pc, name):
            address, is_indirect, offset = (int(field, 16) for field in place)
            onward = ops(Op.LOAD64) + constant(offset) + ops(Op.ADD) if is_indirect else b""
            return Object(constant(address) + onward, symbol.type)
        cells = stub.ask("cell", self._pc, symbol.print_name)
        if len(cells) != 1:
            raise Unsupported
        return Object(constant(int(cells[0], 16)) + ops(Op.LOAD64), symbol.type)


@functools.cache
def compiled(condition: str, pc: int) -> bytes | None:
    """None for what only gdb can evaluate, such as `$variables` and calls."""
    try:
        return _Parser(condition, pc).whole()
    except (Unsupported, RecursionError, gdb.error, gdb.GdbError):
        return None


@functools.cache
def compiled_number(expression: str, pc: int) -> Value | None:
    """The same, for code that gives the expression's own value."""
    try:
        return _Parser(expression, pc).number()
    except (Unsupported, RecursionError, gdb.error, gdb.GdbError):
        return None
