relayout_library(core * encodings/* program/* syntax/* text/* tma/* ttgir/*)
target_link_libraries(relayout_core PUBLIC relayout::llvm-support)
