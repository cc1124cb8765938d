import re

import pytest

from tests.rig.installed import run_with_only, with_extra
from tests.rig.media import ROOT

GUARDED = re.compile(r'with needing_extra\("(\w+)"\):\n((?: +from .+\n)+)')


def imports_under(extra, folder):
    """Write a module with every import whose failure tells users to install `extra`."""
    sources = (path.read_text() for path in (ROOT / "service").rglob("*.py"))
    blocks = [block for text in sources for name, block in GUARDED.findall(text) if name == extra]
    assert len(blocks) >= (2 if extra == "teach" else 3)
    lines = [line.strip() for block in blocks for line in block.splitlines()]
    if extra == "tensorrt":
        lines[:0] = ["from tests.rig import tensorrt_run", "tensorrt_run.import_on_the_stand_in()"]
    (folder / "imports.py").write_text("\n".join(["import headcount.cli", *lines]))
    return folder / "imports.py"


@pytest.mark.parametrize("extra", ["train", "teach", "tensorrt"])
def test_an_extra_installs_all_that_its_commands_import(tmp_path, extra):
    run = run_with_only(with_extra(extra), imports_under(extra, tmp_path))
    assert run.returncode == 0, run.stderr


def test_a_package_that_no_requirement_brings_cannot_be_imported(tmp_path):
    (tmp_path / "imports.py").write_text("import numpy, huggingface_hub")
    run = run_with_only(["numpy"], tmp_path / "imports.py")
    assert "import of huggingface_hub halted" in run.stderr
