"""A table of text, with its heading first, in other languages. Names stay text in each."""

import re
from collections.abc import Sequence

Table = Sequence[Sequence[str]]
LATEX_SIGNS = {
    '\\': r'\textbackslash{}', '~': r'\textasciitilde{}', '^': r'\textasciicircum{}',
    '<': r'\textless{}', '>': r'\textgreater{}', '|': r'\textbar{}', '±': r'$\pm$',
    '[': '{[}', '*': '{*}',  # the \\ before a row would take these for its options
} | {sign: f'\\{sign}' for sign in '&%$#_{}'}  # fmt: skip


def printable(text: str) -> str:
    return ''.join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in text)


def as_markdown(table: Table) -> str:
    head, *rows = (
        [re.sub(r'[\\`*_\[\]<>|&~$]', r'\\\g<0>', printable(cell)) for cell in row] for row in table
    )
    rule = [':--', *['--:'] * len(head[1:])]
    return ''.join(f'| {" | ".join(row)} |\n' for row in (head, rule, *rows))


def as_latex(table: Table) -> str:
    """For the booktabs package."""
    signs = str.maketrans(LATEX_SIGNS)
    head, *rows = (
        ' & '.join(printable(cell).translate(signs) for cell in row) + r' \\' for row in table
    )
    start = rf'\begin{{tabular}}{{l{"r" * len(table[0][1:])}}}'
    lines = [start, r'\toprule', head, r'\midrule', *rows, r'\bottomrule', r'\end{tabular}']
    return '\n'.join(lines) + '\n'
