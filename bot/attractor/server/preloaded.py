"""Imported once by the process from which jobs are forked, so that each job is spared seconds of it."""

import gc
import os
from contextlib import suppress
from importlib import import_module

from attractor.llm.prices import priced
from attractor.llm.providers import adapter_of, find_endpoint
from attractor.record.faults import Fault
from attractor.record.usage import Usage

import_module("attractor.server.performing")

with suppress(Fault):
    _endpoint = find_endpoint(os.environ.get("ATTRACTOR_MODEL", "").strip(), os.environ)
    adapter_of(_endpoint)
    priced(_endpoint, Usage(input=1))

# A collection would write to every object, and so make each job copy the memory that they share.
gc.freeze()
gc.set_threshold(200_000)
