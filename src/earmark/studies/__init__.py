"""Experiments. Each returns data and draws nothing; `earmark.report` turns the data into a page."""

from earmark.studies.convergence import Convergence, convergence
from earmark.studies.robustness import Robustness, robustness
from earmark.studies.sizes import SizeCurves, size_curves
from earmark.studies.teacher import default_teacher, read_teacher
from earmark.studies.teacher_student import TeacherStudent, teacher_student

__all__ = [
    "Convergence",
    "Robustness",
    "SizeCurves",
    "TeacherStudent",
    "convergence",
    "default_teacher",
    "read_teacher",
    "robustness",
    "size_curves",
    "teacher_student",
]
