"""Say what to do if this Python cannot run the course. It has to run on old Pythons too."""

import platform
import sys

CONDA = "conda env create -f environment.yml && conda activate wordbyword && jupyter lab"


def advice(version, system, machine, in_venv):
    if (system, machine) == ("Darwin", "x86_64"):
        return (
            "This Python is for Intel Macs, for which pip has no recent PyTorch. Install Miniforge "
            f"from https://conda-forge.org/download/, and then run:\n    {CONDA}"
        )
    if (3, 11) <= version < (3, 15):  # OpenCC has no wheel for 3.15
        return ""
    whose, first = (".venv was made with", "rm -rf .venv && ") if in_venv else ("This is", "")
    return (
        f"{whose} Python {version[0]}.{version[1]}, and the course needs 3.11 to 3.14. Install "
        "one from https://www.python.org/downloads/, and name it, as in:\n"
        f"    {first}make lab PYTHON=python3.13"
    )


if __name__ == "__main__":
    in_venv = sys.argv[1:] == [".venv"]
    sys.exit(advice(sys.version_info, platform.system(), platform.machine(), in_venv) or 0)
