"""The picture in docs/benchmarks.md."""

from pathlib import Path

PATH = Path(__file__).parent.parent / "docs/images/graphs.png"
_SERIES = {"Lower bound": "#9aa5b1", "Tenet": "#1769aa", "Waves, critics in series": "#e08a2c"}


def draw(means: dict[str, tuple[float, float, float]]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplots()
    for index, (name, colour) in enumerate(_SERIES.items()):
        places = [row + (index - 1) * 0.27 for row in range(len(means))]
        bars = axes.barh(places, [times[index] for times in means.values()], 0.25, label=name, color=colour)
        axes.bar_label(bars, fmt="%.0f", padding=3, fontsize=8)
    axes.set_yticks(range(len(means)), [name.capitalize() for name in means])
    axes.set_xlabel("Seconds for the whole run")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="upper right")
    figure.savefig(PATH, dpi=110)
