import numpy as np
import pandas as pd

from tabduel.reporting.task_table import TaskTable


def test_latex_escapes_users_text_and_marks_the_best():
    tasks = pd.Index(["[a]_50%\n\\input{x}"], name="task")
    scores, errors, best = (
        pd.DataFrame([row], tasks, ["my:Net&$#", "b~^", "c"])
        for row in ([0.5, -0.25, np.nan], [0.01, np.nan, np.nan], [True, False, False])
    )
    lines = TaskTable(scores, errors, best, pd.Series("R²", tasks)).to_latex().splitlines()
    assert lines[0] == r"\begin{tabular}{llrrr}"
    assert lines[2] == r"Task & Metric & my:Net\&\$\# & b\textasciitilde{}\textasciicircum{} & c \\"
    assert lines[4] == (
        r"{[}a{]}\_50\% \textbackslash{}input\{x\} & R$^2$ & "
        r"$\mathbf{0.500} \pm 0.010$ & $-0.250$ & -- \\"
    )
