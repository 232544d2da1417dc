"""A progress bar that costs a short call nothing."""

from time import monotonic
from typing import Any, Self

SECONDS_BEFORE_A_BAR = 1.0


class Progress:
    """The library's callback. `wanted` None shows a bar for long work in a terminal or notebook."""

    __slots__ = ("bar", "due", "title", "wanted")

    def __init__(self, title: str, wanted: bool | None) -> None:
        self.title, self.wanted = title, wanted
        self.due = monotonic() + (0 if wanted else SECONDS_BEFORE_A_BAR)
        self.bar: Any = None

    def __call__(self, done: int, total: int) -> None:
        if self.bar is not None:
            self.bar.update(done - self.bar.n)
        elif self.wanted is not False and monotonic() >= self.due:
            from tqdm.auto import tqdm

            self.bar = tqdm(
                desc=self.title,
                initial=done,
                total=total,
                unit=" problems",
                miniters=0,  # so that the clock runs during one long problem
                disable=False if self.wanted else None,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.bar is not None:
            self.bar.close()
