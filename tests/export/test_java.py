"""The Java client compiles, whatever the columns are called."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import dataset, program

from sweepwright.export.java import write_client
from sweepwright.models.base import Model


@pytest.mark.parametrize("extra", [0, 2000])
def test_any_column_name_yields_harmless_java(extra):
    names = [
        "class",
        "Class",
        "toString",
        "1st",
        "温度",
        "😀",
        '");System.exit(9);//',
        "*/ \\u000a x",
        "a\nb",
        "a b",
        "a_b",
        "cells",
        "_",
    ]
    names += [f"c{number}" for number in range(extra)]
    frame = pd.DataFrame(
        np.random.default_rng(0).random((9, len(names) + 1)), columns=[*names, "y"]
    )
    write_client(Model(dataset(frame, "y").schema, "regression"), Path("client"))
    Path("client/Check.java").write_text(
        """public class Check { public static void main(String[] args) throws Exception {
            var field = SweepwrightClient.class.getDeclaredField("COLUMNS");
            field.setAccessible(true);
            for (Object name : (java.util.Set<?>) field.get(null))
                System.out.println(java.util.HexFormat.of().formatHex(
                    name.toString().getBytes("UTF-8")));
        }}"""
    )
    subprocess.run([program("javac"), *Path("client").glob("*.java")], check=True)
    printed = subprocess.check_output([program("java"), "-cp", "client", "Check"], text=True)
    assert [bytes.fromhex(line).decode() for line in printed.split()] == names
