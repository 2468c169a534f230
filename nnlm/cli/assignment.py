"""`nnlm assignment`."""

import linecache
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import click
import oslex

from nnlm.assignment import checker, grading, marking, workspace
from nnlm.assignment.exercises import Exercises, beside_made_up_data
from nnlm.assignment.finding import NotOneSolutionError, sole_solution
from nnlm.assignment.marks import Marks
from nnlm.assignment.sheets import SHEETS
from nnlm.assignment.student_network import student_training
from nnlm.checks.processes import TIME_LIMIT, NoOctaveError
from nnlm.checks.solutions.confinement import confined_to
from nnlm.checks.solutions.working_copy import working_copy
from nnlm.cli.common import flag, force_flag, note, switch
from nnlm.cli.flags import COURSE, data_flag, given_options, option_flags
from nnlm.cli.train import resume_flag, save_flag, train_and_save
from nnlm.cli.verdicts import NOT_ALL_CHECKED, print_marks, print_row, show_printed, timeout_flag
from nnlm.data.sources import DataSource
from nnlm.errors import NnlmError
from nnlm.files.writing import Output
from nnlm.training.signals import stops_as_ctrl_c

_folder = click.argument("folder", metavar="DIR")


@click.group()
def assignment() -> None:
    """Do the course's exercises in NumPy: its network in part 1, and word2vec in part 2."""


@assignment.command()
@_folder
@switch("--notebook", "Write a Jupyter notebook of the whole assignment.")
@flag(
    "--part", "1 is the course's network, and 2 is word2vec.", type=click.IntRange(1, 2), default=1
)
def init(folder: str, notebook: bool, part: int) -> None:
    """Write the exercises, with blanks to fill in, into DIR.

    A file that is already there is never replaced. A data.mat in this folder is copied into DIR.
    """
    for path, written in workspace.create(folder, notebook, SHEETS[part]).items():
        click.echo(f"Wrote {path}" if written else f"Kept your {path}, which already exists")
    if notebook:
        click.echo(f"Open it with: {oslex.join(['jupyter', 'lab', str(path)])}")
    else:
        command = oslex.join(["nnlm", "assignment", "check", folder])
        click.echo(f"Fill in the {len(SHEETS[part].blanks)} blanks, then run: {command}")


@assignment.command()
@_folder
@timeout_flag
@switch(
    "--debug", "Run the exercises in this process, with no time limit, so that breakpoint() works."
)
def check(folder: str, timeout: float, debug: bool) -> None:
    """Test each blank on its own against Octave's numbers.

    DIR holds the Python exercises, their notebook, or a whole solution in Octave or Python. The
    code around the blanks is checked too. The exit status is 0 if all is right, 1 if something is
    wrong, and 3 if something could not be checked. If DIR holds both parts, this checks part 2:
    for part 1, name its file.
    """
    if debug:
        with _in_this_process(folder, None) as exercises:
            sys.exit(print_marks(checker.marks_of(exercises)))
    try:
        with stops_as_ctrl_c():
            marks = marking.mark(sole_solution(Path(folder)), timeout, show_printed)
    except (NoOctaveError, NotOneSolutionError) as error:
        marks = Marks.not_checked(str(error))
    sys.exit(print_marks(marks))


@assignment.command()
@click.argument("submissions")
@flag("--csv", "Write the marks to this table.  [default: marks.csv, or an unused name]", "FILE")
@timeout_flag
@flag("--jobs", "How many solutions to mark at a time.  [default: one for each core]", type=int)
@force_flag
def grade(submissions: str, csv: str | None, timeout: float, jobs: int | None, force: bool) -> None:
    """Mark a class: every solution in SUBMISSIONS, a folder or a zip, gets a row.

    A mark that could not be checked is left empty, for you to give. The exit status is then 3.

    This runs the students' code with your own rights, and is no sandbox. Use a container or a
    spare account for code that you do not trust.
    """
    output = Output(csv, "marks.csv", grading.TABLE, force)
    students = {}
    note("Running the students' code with your own rights. This is no sandbox.")
    with stops_as_ctrl_c(), closing(grading.grade(submissions, timeout, jobs)) as rows:
        for name, row in rows:
            students[name] = row
            print_row(name, row.marks)
    note(f"Saved {output.write(lambda path: grading.write_marks(path, students, force))}")
    if left := sum(row.marks.right is None for row in students.values()):
        note(f"Left for you to mark: {left} of {len(students)}. The column `problems` says why.")
        sys.exit(NOT_ALL_CHECKED)


@assignment.command()
@_folder
@data_flag
@option_flags(COURSE)
@flag("--arch", "For part 2: ngram, the course's network, or your cbow or skipgram.", "NAME")
@flag("--output-layer", "For part 2: your ns, which is the default, or hs; or softmax.", "NAME")
@save_flag
@resume_flag
def train(
    folder: str, data: DataSource, save: str | None, force: bool, resume: str | None, **flags: Any
) -> None:
    """Train with your own functions, from the exercises in DIR.

    With right answers, part 1 prints the same log as the course's code. Part 2 trains only once
    every blank is right. To query its model, add --plugin and your file.
    """
    options = given_options(flags)
    with _in_this_process(folder, TIME_LIMIT) as exercises:
        if exercises.sheet.part == 1 and options.keys() & {"arch", "output_layer"}:
            raise NnlmError("--arch and --output-layer are for part 2 of the assignment.")
        if exercises.sheet.part == 2 and (problems := checker.marks_of(exercises).problems):
            raise NnlmError(f"Your functions are not ready, so nothing was trained. {problems[0]}")
    training = student_training(exercises, data, options, resume)
    train_and_save(training, save, force, command=["assignment", "train", folder])


@contextmanager
def _in_this_process(folder: str, seconds: float | None) -> Iterator[Exercises]:
    solution = sole_solution(Path(folder))
    if solution.kind != "exercises":
        raise NnlmError(f"This is for the Python exercises, and {solution.main} is not those.")
    with working_copy(solution) as copy, confined_to(copy.parents[1]), beside_made_up_data(copy):
        exercises = Exercises.load(copy / solution.run[-1], seconds)
        linecache.getlines(str(exercises.path))  # errors quote it after the copy is gone
        yield exercises
