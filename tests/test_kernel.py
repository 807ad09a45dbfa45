"""The GPU kernel compiles for an H100. Its notebook checks its answers, in Triton's interpreter if there is no GPU."""

import pytest

triton = pytest.importorskip("triton")


@pytest.mark.parametrize("hidden", [64, 128, 256])
def test_it_compiles_for_sm_90_and_fits_on_the_chip(hidden, tmp_path, monkeypatch):
    from triton.backends.compiler import GPUTarget

    from mentalrot._kernel import LAUNCH, _descend

    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    block, warps = LAUNCH[hidden]
    constants = {"STEPS": 30, "M": hidden, "BLOCK": block}
    types = ["*fp16", *["*fp32"] * 4, "i32", *["fp32"] * 4, *["constexpr"] * 3]
    source = triton.compiler.ASTSource(_descend, dict(zip(_descend.arg_names, types, strict=True)), constants)
    kernel = triton.compile(source, target=GPUTarget("cuda", 90, 32), options={"num_warps": warps})
    assert kernel.asm["cubin"] and "mma" in kernel.asm["ptx"]
    assert kernel.metadata.shared <= 227 * 1024
