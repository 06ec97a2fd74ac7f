"""`python -m sweepwright.serving MODEL`: the server alone, for an image without the command."""

import argparse
import os
import sys

from sweepwright.core.errors import InputError
from sweepwright.serving.server import serve

parser = argparse.ArgumentParser("python -m sweepwright.serving", description=serve.__doc__)
parser.add_argument("model")
parser.add_argument("--host", default="127.0.0.1")
parser.add_argument("--port", type=int, default=8000)
parser.add_argument("--workers", type=int, default=1)
try:
    serve(token=os.environ.get("SWEEPWRIGHT_TOKEN"), **vars(parser.parse_args()))
except InputError as error:
    print(f"Error: {error}", file=sys.stderr)
    sys.exit(2)
