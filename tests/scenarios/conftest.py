# The SDK keeps the sys.stderr that it is imported under, and these tests replace it for a while.
import mcp  # noqa: F401
