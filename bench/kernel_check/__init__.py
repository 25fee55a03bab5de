"""Times `relayout check` on whole kernels, and compares it with runs on a GPU."""
