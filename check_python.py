"""Say what to do if this Python cannot run the course. It has to run on old Pythons too."""

import platform
import sys
from pathlib import Path

WANTED = Path(__file__).with_name(".python-version").read_text().strip()
CONDA = "conda env create -f environment.yml && conda activate wordbyword && jupyter lab"


def advice(version, system, machine, in_venv):
    if (system, machine) == ("Darwin", "x86_64"):
        return (
            "This Python is for Intel Macs, for which pip has no recent PyTorch. Install Miniforge "
            f"from https://conda-forge.org/download/, and then run:\n    {CONDA}"
        )
    if (found := f"{version[0]}.{version[1]}") == WANTED:
        return ""
    whose, first = (".venv was made with", "rm -rf .venv && ") if in_venv else ("This is", "")
    return (
        f"{whose} Python {found}, and the course needs {WANTED}. Install that "
        "from https://www.python.org/downloads/, and then run:\n"
        f"    {first}make lab PYTHON=python{WANTED}"
    )


if __name__ == "__main__":
    in_venv = sys.argv[1:] == [".venv"]
    sys.exit(advice(sys.version_info, platform.system(), platform.machine(), in_venv) or 0)
