from .report.comparison_files import write_comparison as write_comparison
