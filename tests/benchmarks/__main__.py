"""Print the benchmarks' figures and targets: `python -m tests.benchmarks [TOPIC ...]`."""

import subprocess
import sys
from importlib import import_module

from tests.benchmarks import topics

if __name__ == "__main__":
    chosen = sys.argv[1:] or topics()
    if unknown := set(chosen) - set(topics()):
        sys.exit(f"No benchmark is called {min(unknown)}. Choose from: {', '.join(topics())}.")
    if len(chosen) > 1:
        # A process each, so that none inherits another's memory, threads or imports.
        for topic in chosen:
            subprocess.run([sys.executable, "-m", "tests.benchmarks", topic], check=True)
    else:
        print(f"\n{chosen[0]}", flush=True)
        for name, value, unit, target in import_module(f"tests.benchmarks.{chosen[0]}").measure():
            figure = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
            print(f"  {name:<72}{figure:>10} {unit:<8} {target and f'target {target}'}")
