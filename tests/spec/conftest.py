import pytest

from mcpgen.spec import load_spec


@pytest.fixture
def load(project):
    """A spec from its text, or from the keys of an OpenAPI 3.1 document."""

    def load(text=None, overlays=(), name="openapi.yaml", **keys):
        project.write(name, text if text is not None else {"openapi": "3.1.0"} | keys)
        for number, actions in enumerate(overlays):
            overlay = (
                actions if isinstance(actions, str) else {"overlay": "1.1.0", "actions": actions}
            )
            project.write(f"overlay{number}.yaml", overlay)
        paths = [project.folder / f"overlay{number}.yaml" for number in range(len(overlays))]
        return load_spec(project.folder / name, paths)

    return load


@pytest.fixture
def schema(load):
    """The type of a reply, given its schema and the components that it refers to."""

    def schema(root, **schemas):
        reply = {"200": {"content": {"application/json": {"schema": root}}}}
        spec = load(paths={"/a": {"get": {"responses": reply}}}, components={"schemas": schemas})
        return spec.operation("GET /a").reply.schema

    return schema
