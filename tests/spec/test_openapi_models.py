"""Models that are imported one at a time are the library's own, and leave it whole."""

import json
import subprocess
import sys

import openapi_pydantic
import pytest

USED = ["Schema", "Parameter", "RequestBody", "Encoding", "Server"]
SCRIPT = """
import json, sys
from mcpgen.spec.openapi_models import model_named

models = {name: model_named(name) for name in sys.argv[1:]}
print(json.dumps({name: model.model_json_schema() for name, model in models.items()}))
assert not any("v3_0" in name for name in sys.modules)

import openapi_pydantic
assert all(getattr(openapi_pydantic, name) is model for name, model in models.items())
openapi_pydantic.parse_obj({"openapi": "3.1.0", "info": {"title": "A", "version": "1"}})
"""


@pytest.mark.parametrize("first", USED)
def test_in_any_order_they_are_what_an_ordinary_import_gives(first):
    command = [sys.executable, "-W", "error", "-c", SCRIPT, first, *USED]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == {
        name: getattr(openapi_pydantic, name).model_json_schema() for name in USED
    }
