from metaeval.study.results.csv_files import ID_COLUMNS as ID_COLUMNS  # TEMPORARY
from metaeval.study.results.csv_files import check_scores_file as check_scores_file  # TEMPORARY
from metaeval.study.results.csv_files import (
    check_system_scores_file as check_system_scores_file,  # TEMPORARY
)
from metaeval.study.results.csv_files import score_column as score_column  # TEMPORARY
from metaeval.study.results.csv_files import scores_table as scores_table  # TEMPORARY
from metaeval.study.results.csv_files import write_scores_file as write_scores_file  # TEMPORARY
