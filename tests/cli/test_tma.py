import json
import shutil
import subprocess

import pytest

from tests.gpu.tma_cases import memdesc, nvmma, swizzled

TILE = nvmma("128x128xf16", 128)
FP4 = nvmma("128x128xi8", 128, ", fp4Padded = true")
IMAGES = ["--im2col", "--shape", "8,56,56,128"]


@pytest.fixture
def tma(relayout):
    def run(tile, *options, target="sm_90", status=0):
        done = relayout("tma", tile, "--target", target, *options, "--json", status=status)
        return json.loads(done.stdout)

    return run


def test_each_view_has_its_own_copies(tma):
    plan = tma(TILE.replace("memory>", "memory, mutable, 256x128>"), "--origin=-3,8")
    assert plan["box"] == [64, 128]
    second = [(each["offset"], each["start"]) for each in plan["copies"] if each["view"][1]]
    assert second == [(16384, [0, 0]), (49152, [64, 0])]


def test_multicast_serves_the_ctas_that_hold_the_same(tma):
    plan = tma(nvmma("128x64xf16", 128, ", CGALayout = [[1, 0], [0, 0]]"), "--multicast")
    assert [(each["cta"], each["cta_mask"]) for each in plan["copies"]] == [(0, 5), (1, 10)]


def test_a_matrix(tma):
    plan = tma(TILE, "--shape", "1000,4096", "--strides", "8208")
    assert plan["verdict"] == "proved"
    assert (plan["box"], plan["swizzle_bytes"]) == ([64, 128], 128)
    assert (plan["global_dim"], plan["global_strides"]) == ([4096, 1000], [8208])
    assert (plan["shared_alignment"], plan["copy_bytes"]) == (1024, 16384)
    assert plan["copies"] == [
        {"cta": 0, "offset": 0, "start": [0, 0]},
        {"cta": 0, "offset": 16384, "start": [64, 0]},
    ]


@pytest.mark.parametrize(
    ("element", "driver", "device"),
    [
        ("f8E4M3FN", 0, 0),
        ("i16", 1, 1),
        ("i32", 2, 2),
        ("si32", 3, 3),
        ("i64", 4, 4),
        ("si64", 5, 5),
        ("f16", 6, 6),
        ("f32", 7, 7),
        ("f64", 8, 9),
        ("bf16", 9, 10),
    ],
)
def test_element_numbers(tma, element, driver, device):
    plan = tma(swizzled(f"8x32x{element}", [1, 0]))
    assert plan["element_type"] == {"driver": driver, "device": device}
    assert f"elemtype.global.b1024.b32 [%map], {device};" in plan["ptx"]


@pytest.mark.parametrize(
    ("tile", "options", "box", "stages"),
    [
        (nvmma("64x64xf16", 128), ["--shape", "4,8,100,64"], [64, 64, 1, 1], 1),
        (nvmma("1x64x64xf16", 128, ", rank = 3"), ["--shape", "100,64"], [64, 64], 1),
        (nvmma("64x64xf16", 128, ", rank = 3, CGALayout = [[0, 1, 0]]"), [], [64, 32], 1),
        (swizzled("1x1x8x16xf32", [1, 0]), [], [16, 8, 1, 1], 1),
        (nvmma("2x64x64xf16", 128), ["--shape", "100,64"], [64, 64], 2),
        (nvmma("2x64x64xf16", 128), ["--shape", "8,100,64"], [64, 64, 2], 1),
        (nvmma("3x64x64xf16", 128), ["--shape", "8,100,64"], [64, 64, 1], 3),
        (swizzled("64x64xf16", [1, 0], 8, 1, 8), [], [64, 64], 1),
        (nvmma("512x64xf16", 128), [], [64, 256], 1),
        (nvmma("512x64xf16", 128), IMAGES, [64, 512], 1),
    ],
)
def test_boxes(tma, tile, options, box, stages):
    plan = tma(tile, *options)
    assert (plan["box"], plan["stages"]) == (box, stages)


def test_im2col_lists_turn_innermost_first(tma, relayout):
    window = ["--lower-corner", "-1,-2", "--upper-corner", "0,-3", "--pixel-strides", "1,2"]
    plan = tma(TILE, *IMAGES, *window)
    assert (plan["lower_corner"], plan["upper_corner"]) == ([-2, -1], [-3, 0])
    assert plan["element_strides"] == [1, 2, 1, 1]
    assert "cuTensorMapEncodeIm2col" in plan["cuda"]
    assert plan["ptx"] is None
    done = relayout("tma", TILE, "--target=sm_90", *IMAGES, "--emit=ptx", status=2)
    assert "must come from the host" in done.stderr


@pytest.mark.parametrize(
    ("tile", "options", "rule"),
    [
        (TILE, "--shape 512,511", "multiple of 16 bytes, but one is 1022"),
        (TILE, "--shape 512,500 --strides 1022", "multiple of 16 bytes, but one is 1022"),
        (TILE, f"--shape 2,64 --strides {2**40}", "below 2^40"),
        (TILE, "--shape 2,64 --strides -128", "at least 0"),
        (TILE, "--shape 2,64 --strides 128,128", "number of strides must be 1"),
        (TILE, "--shape 0,64", "from 1 to 2^32"),
        (TILE, f"--shape {2**32 + 1},64", "from 1 to 2^32"),
        (TILE, "--shape 2,2,2,2,128,128", "rank 1 to 5"),
        (nvmma("2x2x2x2x8x32xf16", 64, ", rank = 6"), "", "rank 1 to 5"),
        (TILE, "--shape 4096", "must have size 1"),
        (TILE, "--address 0x1008", "address must be a multiple of 16"),
        (TILE, "--shape 32,470 --strides 1024 --store", "4 bytes after each row"),
        (TILE, "--shape 4096,4096 --strides 4096 --store", "must not overlap"),
        (TILE, "--stages 8", "bytes of shared memory, but the tile needs 8 x 32768"),
        (TILE, "--stages 0", "at least one stage"),
        (TILE, "--im2col --shape 64,128", "rank 3 to 5"),
        (TILE, "--im2col --shape 2,9,9,128 --lower-corner -129,0", "from -128 to 127"),
        (TILE, "--im2col --shape 2,9,9,128 --lower-corner 9,0", "at least one pixel"),
        (TILE, "--im2col --shape 2,9,9,128 --pixel-strides 9,1", "from 1 to 8"),
        (TILE, "--im2col --shape 2,9,9,128 --pixel-strides 1", "strides must be 2"),
        (TILE, "--im2col --shape 2,9,9,128 --store", "loads only"),
        (nvmma("2048x16xf16", 32), "--im2col --shape 2,9,9,128", "1024 at most"),
        (swizzled("3x16xf32", [0]), "", "multiple of 128 bytes of shared memory, but each"),
        (swizzled("16xf32", [0]).replace("memory>", "memory, mutable, 3x16>"), "", "has 64 bytes"),
        (swizzled("2x4x64xf16", [1, 0], 8, 1, 8), "", "multiple of 1024 bytes"),
        (swizzled("64x4xf16", [1, 0]), "--shape 64,64", "multiple of 16 bytes, but it is 8"),
        (swizzled("64x1xf16", [1, 0]), "--shape 64,64", "multiple of 16 bytes, but it is 2"),
        (swizzled("64x128xf16", [1, 0], 8, 1, 8), "", "under any of TMA's swizzles"),
        (swizzled("64x64xi1", [1, 0]), "", "no such element"),
        (nvmma("64x64xi32", 128), "--fill nan", "NaN fill needs floats"),
        (nvmma("64x32xf16", 128), "", "needs at least 64 elements"),
        (TILE, "--origin 0,130", "multiple of 16 bytes"),
        (TILE, "--origin 8", "rank of 2"),
        (TILE, "--origin=-1,0 --store", "negative"),
        (TILE, "--multicast --store", "only a load"),
        (memdesc("8x8xf32", "padded_shared<[8:+4] {order = [1, 0], shape = [8, 8]}>"), "", "dense"),
        (FP4, "--store", "not stored"),
        (FP4, "--shape 128,96", "multiple of 128 values"),
        (FP4, "--strides 144", "multiple of 32 bytes"),
        (FP4.replace("Width = 128", "Width = 64"), "", "128-byte swizzle"),
    ],
)
def test_refusals_name_the_rule(tma, tile, options, rule):
    answer = tma(tile, *options.split(), target="sm_100", status=2)
    assert answer["verdict"] == "invalid"
    assert rule in answer["message"]


def test_targets(tma):
    assert "needs sm_90" in tma(TILE, target="sm_80", status=2)["message"]
    assert "needs sm_100" in tma(FP4, status=2)["message"]
    assert tma(FP4, target="sm_100")["element_type"] == {"driver": 14, "device": 14}


def test_nothing_is_printed_without_a_proof(relayout):
    assert relayout("tma", TILE, "--target=sm_90", "--timeout=0.001", status=3).stdout == ""


@pytest.mark.skipif(not shutil.which("ptxas"), reason="needs ptxas")
@pytest.mark.parametrize(("tile", "target"), [(TILE, "sm_90"), (FP4, "sm_100")])
def test_device_code_assembles(relayout, tmp_path, tile, target):
    ptx = relayout("tma", tile, "--target", target, "--emit", "ptx").stdout
    (tmp_path / "make.ptx").write_text(ptx)
    subprocess.run(["ptxas", "-c", f"-arch={target}a", "make.ptx"], cwd=tmp_path, check=True)
