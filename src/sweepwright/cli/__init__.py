"""The command line: parse, call, print."""

import time

# The interpreter has had a processor all through its own start.
STARTED = time.monotonic() - time.process_time()
