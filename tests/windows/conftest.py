"""What Windows does differently. `make windows` runs all of these; on other systems, those that need it are skipped."""

from ingest.conftest import tender  # noqa: F401
from mcp_server.conftest import raw  # noqa: F401
from reports.conftest import finished, recorded  # noqa: F401
