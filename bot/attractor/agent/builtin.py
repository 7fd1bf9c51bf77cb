"""The tools that a coding step has unless its node names others."""

from attractor.agent.file_tools import EDIT_FILE, READ_FILE, WRITE_FILE
from attractor.agent.shell_tools import BASH, GLOB, GREP
from attractor.agent.tool import AnyTool

CODING_TOOLS: tuple[AnyTool, ...] = (READ_FILE, WRITE_FILE, EDIT_FILE, GLOB, GREP, BASH)
