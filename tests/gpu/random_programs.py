"""Random PTX programs with guards, branches and loops, over the registers of instructions.py.

Both checkers share the PTX reader, so only a GPU can show that it misreads a program.
"""

import itertools
import re

INTEGERS = {
    16: ["%h", "%g", "%ah", "%bh"],
    32: ["%r", "%a", "%b", "%c"],
    64: ["%rd", "%ad", "%bd", "%cd"],
}
WIDTHS = {name: bits for bits, names in INTEGERS.items() for name in names}
RESULTS = ["%y0", "%y1", "%y2", "%y3"]
START = "mov.b16 %h, 5; mov.b16 %g, %bh; setp.lt.u32 %p, %n, %m; setp.lt.s32 %q, %a, %b;"
# Makes %r and %rd depend on every register.
DIGEST = (
    "mad.lo.s32 %r, %r, 77, %a; mad.lo.s32 %r, %r, 77, %b; mad.lo.s32 %r, %r, 77, %c; "
    "@%p add.s32 %r, %r, 1; @%q add.s32 %r, %r, 2; "
    "mad.lo.s64 %rd, %rd, 77, %ad; mad.lo.s64 %rd, %rd, 77, %bd; mad.lo.s64 %rd, %rd, 77, %cd; "
    "mov.b64 %ad, {%h, %g, %ah, %bh}; mad.lo.s64 %rd, %rd, 77, %ad;"
)


class Programs:
    def __init__(self, generator, snippets):
        """Integer programs are made of the instructions in `snippets`, with other operands."""
        self.generator = generator
        self.pick = generator.choice
        self.labels = itertools.count()
        found = {part.strip() + ";" for text in snippets for part in text.split(";")[:-1]}
        self.templates = sorted(text for text in found if not re.search(r"%t\b", text))

    def integers(self):
        return f"{START} {self.block(self.on_integers, self.integer_shuffle, 0)} {DIGEST}"

    def data(self):
        return f"{START} {self.block(self.on_data, self.data_collective, 0)}"

    def block(self, alone, together, depth):
        """`together` makes code that every thread must reach, so it stays outside branches."""
        parts = []
        for _ in range(self.generator.randint(1, 3 if depth else 8)):
            kind = self.generator.randrange(10)
            label = f"L{next(self.labels)}"
            guard = self.pick(["@%p", "@!%p", "@%q", "@!%q"])
            if kind > 3 or depth == 2:
                parts.append(alone())
            elif kind == 3:
                parts.append(self.guarded(guard, alone()) if depth else together())
            elif kind == 2:
                # Each thread has its own number of trips.
                trips = self.pick([0, 3])
                parts.append(
                    f"{{ .reg .b32 %left; .reg .pred %more; and.b32 %left, %n, {trips}; "
                    f"{label}: {self.block(alone, together, depth + 1)} sub.s32 %left, %left, 1; "
                    f"setp.ge.s32 %more, %left, 0; @%more bra {label}; }}"
                )
            else:
                first, second = (self.block(alone, together, depth + 1) for _ in range(2))
                rest = f"bra {label}e; {label}: {second} {label}e:" if kind else f"{label}:"
                parts.append(f"{guard} bra {label}; {first} {rest}")
        return " ".join(parts)

    @staticmethod
    def guarded(guard, code):
        return " ".join(f"{guard} {part.strip()};" for part in code.split(";")[:-1])

    def immediate(self, bits):
        value = self.pick([1, 7, 255, 2 ** (bits - 1), self.generator.getrandbits(bits) | 1])
        return self.pick([str(value), hex(value), f"-{value % 2 ** (bits - 1) or 1}"])

    def on_integers(self):
        if self.generator.randrange(6) == 0:
            return self.conversion()
        mnemonic, result, sources = re.split(r",? ", self.pick(self.templates), maxsplit=2)

        def other(match, may_be_immediate=False):
            bits = WIDTHS.get(match[0])
            if bits and may_be_immediate and self.generator.randrange(5) == 0:
                return self.immediate(bits)
            return self.pick(INTEGERS[bits]) if bits else match[0]

        if result.startswith("{"):
            return f"mov.b32 {{%h, %g}}, {self.pick(INTEGERS[32])};"
        result = re.sub(r"%\w+", other, result)
        if mnemonic.startswith(("div", "rem")):
            bits = WIDTHS[result]
            return f"{mnemonic} {result}, {self.pick(INTEGERS[bits])}, {self.pick([3, -7, 64])};"
        takes_immediates = not mnemonic.startswith(("cvt", "mov"))
        sources = re.sub(r"%\w+", lambda match: other(match, takes_immediates), sources)
        return f"{mnemonic} {result}, {sources}"

    def conversion(self):
        """Either register may be wider than its type."""
        sizes = [self.pick([8, 16, 32, 64]) for _ in range(2)]
        types = ".".join(f"{self.pick('us')}{size}" for size in sizes)
        wide = [[name for name, bits in WIDTHS.items() if bits >= size] for size in sizes]
        return f"cvt.{types} {self.pick(wide[0])}, {self.pick(wide[1])};"

    def shuffle(self, result, source):
        mode = self.pick(["up", "down", "bfly", "idx"])
        lane = self.pick(["%n", "%b", self.generator.randrange(32)])
        clamp = self.pick(["%c", 0, 31, 0x1807, 0x101F])
        return (
            f"shfl.sync.{mode}.b32 {result}{self.pick(['', '|%q'])}, {source}, {lane}, {clamp}, -1;"
        )

    def integer_shuffle(self):
        return self.shuffle(self.pick(INTEGERS[32]), self.pick(INTEGERS[32]))

    def words(self):
        """A result and two sources."""
        sources = [*RESULTS, *RESULTS, "%x0", "%x1", "%x2", "%x3"]
        return self.pick(RESULTS), self.pick(sources), self.pick(sources)

    def on_data(self):
        d, a, b = self.words()
        sign, join = self.pick("us"), self.pick(["or.b32", "xor.b32", "add.s32"])
        shift, length = (8 * self.generator.randrange(5) for _ in range(2))
        mask = int.from_bytes(bytes(self.pick([0, 255]) for _ in range(4)), "little")
        cut = self.generator.randrange(1, 32)
        mode = self.pick(["f4e", "b4e", "rc8", "ecl", "ecr", "rc16"])
        way = self.pick(["shl.b", "shr.u", "shr.s"])
        selector = self.generator.getrandbits(16) & self.pick([0x7777, 0x7777, 0xFFFF])
        return self.pick(
            [
                f"prmt.b32 {d}, {a}, {b}, {selector};",
                f"and.b32 %t, %c, 0x7777; prmt.b32 {d}, {a}, {b}, %t;",
                f"prmt.b32.{mode} {d}, {a}, {b}, %m;",
                f"selp.b32 {d}, {a}, {b}, {self.pick(['%p', '%q'])};",
                f"shf.{self.pick('lr')}.{self.pick(['wrap', 'clamp'])}.b32 {d}, {a}, {b}, {shift};",
                f"and.b32 %t, %n, 56; shf.{self.pick('lr')}.clamp.b32 {d}, {a}, {b}, %t;",
                f"{way}32 {d}, {a}, {shift};",
                f"shl.b32 %t, {a}, {cut}; shr.u32 {d}, {a}, {32 - cut}; {join} {d}, {d}, %t; "
                f"shf.r.wrap.b32 {d}, {d}, {d}, {cut};",
                f"and.b32 %t, {a}, {mask}; and.b32 {d}, {b}, {~mask}; {join} {d}, {d}, %t;",
                f"lop3.b32 {d}, {mask}, {a}, {b}, {self.pick([0xCA, 0xAC, 0xC0, 0xFC])};",
                f"bfi.b32 {d}, {a}, {b}, {shift}, {length};",
                f"bfe.{sign}32 {d}, {a}, {shift}, {length};",
                f"and.b32 %t, {a}, 255; mul.lo.s32 {d}, %t, {mask & 0x01010101};",
                f"cvt.{self.pick('us')}32.{sign}{self.pick([8, 16])} {d}, {a};",
                f"mov.b32 {{%h, %g}}, {a}; mov.b32 {d}, {{%g, {self.pick(['%h', '%g'])}}};",
                f"mov.b64 %rd, {{{a}, {b}}}; {way}64 %rd, %rd, "
                f"{shift + length}; mov.b64 {{{d}, %t}}, %rd;",
                f"mul.wide.{sign}32 %rd, {a}, {2 ** (shift % 32)}; mov.b64 {{%t, {d}}}, %rd;",
                f"setp.lt.xor.u32 %p|%q, %n, {cut}, %q;",
            ]
        )

    def data_collective(self):
        d, a, _ = self.words()
        words = ", ".join(self.generator.sample(RESULTS, 4))
        size = self.pick([1, 2, 4])
        offset = self.generator.randrange(0, 16, size)
        matrix = f"matrix.sync.aligned.m8n8.x4{self.pick(['', '.trans'])}.shared.b16"
        fill = f"bar.sync 0; st.shared.v4.b32 [%own], {{{words}}}; bar.sync 0;"
        drain = "bar.sync 0; ld.shared.v4.b32 {%y0, %y1, %y2, %y3}, [%own];"
        return self.pick(
            [
                self.shuffle(d, a),
                f"movmatrix.sync.aligned.m8n8.trans.b16 {d}, {a};",
                f"{fill} @%p ld.shared.{self.pick('us')}{8 * size} {d}, [%row+{offset}];",
                f"{fill} @%q st.shared.b{8 * size} [%row+{offset}], {a}; {drain}",
                f"{fill} ld{matrix} {{%y3, %y1, %y0, %y2}}, [%row];",
                f"bar.sync 0; st{matrix} [%row], {{{words}}}; {drain}",
            ]
        )
