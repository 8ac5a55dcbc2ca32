"""For the programs that tests start. A third of an SDK's import goes on collecting garbage."""

import atexit
import gc

gc.set_threshold(1_000_000)
atexit.register(gc.freeze)
