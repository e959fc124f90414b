"""Markdown tables whose rows are printed as soon as they are measured."""


class Table:
    def __init__(self, title: str, *headings: str) -> None:
        self.column_widths = [max(len(heading), 9) for heading in headings]
        self.column_widths[0] = 20
        print(f"\n## {title}\n")
        self.print_row(*headings)
        self.print_row("-" * self.column_widths[0],
                       *("-" * (width - 1) + ":" for width in self.column_widths[1:]))

    def print_row(self, row_label: str, *cells: str) -> None:
        padded_cells = [cell.rjust(width) for cell, width in zip(cells, self.column_widths[1:])]
        print("|", " | ".join([row_label.ljust(self.column_widths[0]), *padded_cells]), "|",
              flush=True)


def format_seconds(seconds: float) -> str:
    return f"{seconds:.3f} s"


def format_size(byte_count: float) -> str:
    return f"{byte_count / 1e6:.1f} MB" if byte_count >= 1e6 else f"{byte_count / 1e3:.1f} kB"
