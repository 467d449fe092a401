"""ruff runs beside other work, and neither's failure is lost."""

import pytest

from mcpgen.emit.tidy import tidying


def test_code_that_ruff_rejects_is_a_fault():
    with (
        pytest.raises(RuntimeError, match="ruff rejected generated code"),
        tidying({"a.py": "def ("}, "shop") as ruff,
        ruff.formatting(),
    ):
        pass


def test_a_fault_of_the_other_work_comes_through():
    with pytest.raises(KeyError), tidying({"a.py": "def ("}, "shop") as ruff, ruff.formatting():
        raise KeyError
