"""Runs each PTX instruction that the checker models on a GPU, alone and in random programs.

    python -m tests.gpu.instructions [PROGRAMS SEED] > tests/data/instructions.json

tests/ptx/HardwareTest.cpp compares that record with the PTX reader, the simulator and Z3.
"""

import json
import random
import sys
import tempfile

from tests.gpu.random_programs import Programs

THREADS = 64
WARP = 32

# Operands are in %ad, %bd, %cd (64 bits), %n, %m (mostly small) and %row (a lane's shuffled
# number). An integer result goes to %r or %rd. Data comes in %x0 to %x3, and goes to %y0 to %y3.
DECLARATIONS = """
.reg .b64 %ad, %bd, %cd, %rd, %t64; .reg .b32 %a, %b, %c, %n, %m, %row, %r, %me, %own, %t;
.reg .b32 %x<4>, %y<4>; .reg .b16 %ah, %bh, %h, %g; .reg .pred %p, %q;
.shared .align 16 .b8 tile[1024];
mov.u32 %me, %tid.x;
"""
PROLOGUE = """
cvt.u32.u64 %a, %ad; cvt.u32.u64 %b, %bd; cvt.u32.u64 %c, %cd;
cvt.u16.u64 %ah, %ad; cvt.u16.u64 %bh, %bd; mov.b32 %r, 0; mov.b64 %rd, 0;
mov.b32 %y0, %x0; mov.b32 %y1, %x1; mov.b32 %y2, %x2; mov.b32 %y3, %x3;
mov.u32 %t, tile; mad.lo.u32 %own, %me, 16, %t; mad.lo.u32 %row, %row, 16, %t;
"""

REGISTERS = {16: ("%h", "%ah", "%bh"), 32: ("%r", "%a", "%b"), 64: ("%rd", "%ad", "%bd")}
PERMUTE_MODES = ["", ".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16"]
SHUFFLE_MODES = ["up", "down", "bfly", "idx"]
AS_INTEGER = "selp.b32 %r, 1, 0, %p;"


def integer_snippets():
    for bits, (d, a, b) in REGISTERS.items():
        widen = " cvt.u32.u16 %r, %h;" if bits == 16 else ""
        forms = [f"{op}.s{bits} {d}, {a}, {b};" for op in ("add", "sub", "mul.lo")]
        forms += [f"{op}.b{bits} {d}, {a}, {b};" for op in ("and", "or", "xor")]
        forms += [f"{op}{bits} {d}, {a};" for op in ("not.b", "cnot.b")]
        # An odd number is not the most negative one, on which these overflow.
        forms += [f"or.b{bits} {d}, {a}, 1; {op}.s{bits} {d}, {d};" for op in ("neg", "abs")]
        forms += [f"{op}{bits} {d}, {a}, %n;" for op in ("shl.b", "shr.u", "shr.s")]
        forms += [
            f"{op}.{sign}{bits} {d}, {a}, {b};"
            for op in ("mul.hi", "div", "rem", "min", "max")
            for sign in "us"
        ]
        yield from (form + widen for form in forms)
        yield from (f"setp.lt.{sign}{bits} %p, {a}, {b}; {AS_INTEGER}" for sign in "us")
    for bits in (32, 64):
        d, a, b = REGISTERS[bits]
        yield from (f"bfe.{sign}{bits} {d}, {a}, %n, %m;" for sign in "us")
        yield f"bfi.b{bits} {d}, {a}, {b}, %n, %m;"
        yield f"brev.b{bits} {d}, {a};"
        yield from (f"{op}.b{bits} %r, {a};" for op in ("popc", "clz"))
    for sign in "us":
        yield f"mul.wide.{sign}16 %r, %ah, %bh;"
        yield f"mad.wide.{sign}32 %rd, %a, %b, %cd;"
        yield from (f"mad.{half}.{sign}32 %r, %a, %b, %c;" for half in ("lo", "hi"))
        yield f"cvt.{sign}64.{sign}32 %rd, %a;"
        yield f"cvt.u32.{sign}8 %r, %a;"
        yield f"cvt.{sign}8.u64 %r, %ad;"
    for test in ("eq.s", "ne.s", "le.s", "gt.s", "ge.s", "lo.u", "ls.u", "hi.u", "hs.u"):
        yield f"setp.{test}32 %p, %a, %b; {AS_INTEGER}"
    for join in ("and", "or", "xor"):
        yield (
            f"setp.lt.u32 %q, %n, %m; setp.lt.{join}.s32 %p|%q, %a, %b, !%q; "
            f"{AS_INTEGER} selp.b64 %rd, 2, 0, %q;"
        )
        yield (
            f"setp.lt.u32 %q, %n, %m; setp.lt.s32 %p, %a, %b; {join}.pred %p, %p, %q; {AS_INTEGER}"
        )
    yield from (
        f"shf.{way}.{mode}.b32 %r, %a, %b, %n;" for way in "lr" for mode in ("wrap", "clamp")
    )
    yield from (f"lop3.b32 %r, %a, %b, %c, {table};" for table in (0x1E, 0xCA, 0x96))
    yield from (f"prmt.b32{mode} %r, %a, %b, %c;" for mode in PERMUTE_MODES)
    yield "mov.b32 {%h, %g}, %a; mov.b64 %rd, {%g, %bh, %h, %ah};"
    for mode in SHUFFLE_MODES:
        yield f"shfl.sync.{mode}.b32 %t|%p, %a, %b, %c, -1; cvt.u64.u32 %rd, %t; {AS_INTEGER}"


def data_snippets():
    """Each with the number of result words."""
    yield from ((f"prmt.b32{mode} %y0, %x0, %x1, %c;", 1) for mode in PERMUTE_MODES)
    for mode in SHUFFLE_MODES:
        yield f"shfl.sync.{mode}.b32 %y0, %x0, %b, %c, -1;", 1
        yield f"shfl.sync.{mode}.b32 %y0, %x0, %n, {0 if mode == 'up' else 31}, -1;", 1
    yield "movmatrix.sync.aligned.m8n8.trans.b16 %y0, %x0;", 1
    yield "setp.lt.u32 %p, %a, %b; selp.b32 %y0, %x0, %x1, %p;", 1
    yield "and.b32 %t, %c, 24; shf.r.wrap.b32 %y0, %x0, %x1, %t; shr.s32 %y1, %x1, %t;", 2
    yield "bfi.b32 %y0, %x1, %x0, 8, 16; bfe.s32 %y1, %x1, 16, 8;", 2
    yield (
        "lop3.b32 %y0, 0xFF00FF, %x0, %x1, 0xCA; and.b32 %t, %x1, 255; mul.lo.s32 %y1, %t, 257;",
        2,
    )
    yield (
        "mov.b32 {%h, %g}, %x0; cvt.u32.u16 %t, %g; mad.wide.u16 %y0, %h, 256, 0; mov.b32 %y1, %t;",
        2,
    )

    fill = "st.shared.v4.b32 [%own], {%x0, %x1, %x2, %x3}; bar.sync 0;"
    drain = "bar.sync 0; ld.shared.v4.b32 {%y0, %y1, %y2, %y3}, [%own];"
    for count in (1, 2, 4):
        results = ", ".join(f"%y{i}" for i in range(count))
        values = ", ".join(f"%x{3 - i}" for i in range(count))
        for transposed in ("", ".trans"):
            form = f"matrix.sync.aligned.m8n8.x{count}{transposed}.shared.b16"
            yield f"{fill} ld{form} {{{results}}}, [%row];", count
            yield f"{fill} st{form} [%row], {{{values}}}; {drain}", 4
    yield f"{fill} ld.shared.u8 %y0, [%row+5]; ld.shared.s16 %y1, [%row+10];", 2
    yield f"{fill} st.shared.u8 [%row+1], %x1; st.shared.v2.b16 [%row+4], {{%x2, %x0}}; {drain}", 4


def random_operands():
    generator = random.Random(1)

    def wide():
        edges = [1, -1, 2, -2, 7, 0x7FFF, 0x8000, 2**31 - 1, 2**31 + 1, 2**63 - 1, 2**63 + 1]
        if generator.random() < 0.25:
            return generator.choice(edges) % 2**64
        return generator.getrandbits(generator.choice([8, 20, 64, 64])) or 1

    def small():
        return generator.choice(
            [generator.randrange(34)] * 3 + [0, 32, 64, generator.randrange(256)]
        )

    operands = {name: [wide() for _ in range(THREADS)] for name in ("ad", "bd")}
    operands["ad"][:3] = [0, *operands["bd"][1:3]]
    operands["cd"] = [generator.getrandbits(64) for _ in range(THREADS)]
    operands |= {name: [small() for _ in range(THREADS)] for name in "nm"}
    operands["row"] = generator.sample(range(WARP), WARP) + list(range(WARP, THREADS))
    return operands


def kernel(snippet, names):
    """A thread reads a row of operands and data, and writes its data and integer results."""
    loads = "".join(
        f"ld.global.b{64 if name.endswith('d') else 32} %{name}, [%t64+{16 + 8 * i}];\n"
        for i, name in enumerate(names)
    )
    return f""".version 8.0\n.target sm_90\n.address_size 64
.visible .entry run(.param .u64 rows) {{ {DECLARATIONS}
ld.param.u64 %t64, [rows]; mad.wide.u32 %t64, %me, 64, %t64;
ld.global.v4.b32 {{%x0, %x1, %x2, %x3}}, [%t64];
{loads} {PROLOGUE} {snippet}
st.global.v4.b32 [%t64], {{%y0, %y1, %y2, %y3}};
st.global.b64 [%t64+16], %rd; st.global.b32 [%t64+24], %r; ret; }}"""


def random_programs(count=30, seed=1):
    """So many on integers, and as many on data."""
    programs = Programs(random.Random(seed), integer_snippets())
    return [programs.integers() for _ in range(count)], [programs.data() for _ in range(count)]


def record(*count_and_seed):
    """Integer results are %rd XOR %r. A data byte is its offset in the input, or '-' if none."""
    import cupy
    import numpy

    operands = random_operands()
    # Six fillings of the input, which together tell every byte from every other.
    fillings = numpy.random.default_rng(1).integers(256, size=(6, THREADS, 16), dtype=numpy.uint8)
    offsets = {bytes(column): at for at, column in enumerate(fillings.reshape(6, -1).T)}
    assert len(offsets) == THREADS * 16

    def runs(snippet, threads):
        with tempfile.NamedTemporaryFile("w", suffix=".ptx") as file:
            file.write(kernel(snippet, operands))
            file.flush()
            run = cupy.RawModule(path=file.name).get_function("run")
        for filling in fillings:
            table = numpy.array(list(operands.values()), dtype=numpy.uint64).T
            rows = cupy.asarray(numpy.hstack([filling.view(numpy.uint64), table]).copy(order="C"))
            run((1,), (threads,), (rows,))
            yield rows.get()[:threads]

    def integers(snippet):
        rows = next(runs(snippet, THREADS))
        return " ".join(f"{int(row[2]) ^ int(row[3]) % 2**32:x}" for row in rows)

    def sources(snippet, words):
        found = [rows.view(numpy.uint8)[:, : 4 * words].ravel() for rows in runs(snippet, WARP)]
        places = (offsets.get(bytes(column)) for column in numpy.array(found).T)
        return " ".join("-" if at is None else f"{at:x}" for at in places)

    on_integers, on_data = random_programs(*count_and_seed)
    return {
        "gpu": cupy.cuda.runtime.getDeviceProperties(0)["name"].decode(),
        "declarations": DECLARATIONS,
        "prologue": PROLOGUE,
        "operands": {name: " ".join(f"{x:x}" for x in row) for name, row in operands.items()},
        "integers": {snippet: integers(snippet) for snippet in integer_snippets()},
        "data": {snippet: sources(snippet, words) for snippet, words in data_snippets()},
        "integer programs": {program: integers(program) for program in on_integers},
        "data programs": {program: sources(program, 4) for program in on_data},
    }


if __name__ == "__main__":
    print(json.dumps(record(*map(int, sys.argv[1:])), indent=1))
