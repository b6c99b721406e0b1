"""Calling the tools without a model."""

from costscout.agents.inputs import RunInputs
from costscout.agents.roles import NAVIGATOR
from costscout.agents.tools.context import ToolContext
from costscout.agents.tools.tool import serve
from costscout.workflows.projects import open_projects


def caller(paths, tmp_path, window=1_000_000):
    inputs = RunInputs(open_projects(paths, tmp_path), window)
    return inputs, lambda name, **arguments: serve(
        NAVIGATOR.tools, ToolContext(inputs), name, {"bundle_id": paths[0].name, **arguments}
    )
