"""What `setOption` sets. An option lasts for its workspace only."""

import dataclasses
import os
from dataclasses import dataclass

from revlite.errors import RevError, nearest

# RevBayes's switches for its own numerical methods and screen, which cannot change a result here.
WITHOUT_EFFECT = ("useScaling", "scalingDensity", "linewidth", "debugMCMC", "logMCMC", "tolerance", "moduledir")


@dataclass
class Options:
    outputPrecision: int = 7  # significant digits of printed and logged numbers
    printNodeIndex: bool = True  # whether Newick carries [&index=...]
    threads: int = 0  # 0 is every core that the process may use
    backups: bool = True  # whether a run moves an earlier run's output aside

    @property
    def cores(self) -> int:
        allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return self.threads or allowed or 1

    def get(self, key: str) -> str:
        names = [field.name for field in dataclasses.fields(self)]
        if key not in names:
            raise RevError(f"There is no option '{key}'.{nearest(key, names)} The options are {', '.join(names)}.")
        return str(getattr(self, key)).lower()

    def set(self, key: str, text: str) -> None:
        self.get(key)
        if isinstance(getattr(self, key), bool):
            if text.lower() not in ("true", "false"):
                raise RevError(f"The option '{key}' is TRUE or FALSE, not '{text}'.")
            setattr(self, key, text.lower() == "true")
        elif text.isdecimal() and int(text) <= 1024:
            setattr(self, key, int(text))
        else:
            raise RevError(f"The option '{key}' is a whole number from 0 to 1024, not '{text}'.")
