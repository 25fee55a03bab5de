// An upper bound on the threads does not stop a launch of fewer.
// RUN: %with_layouts | relayout-opt --relayout-lower | FileCheck %s --implicit-check-not=maxntid

gpu.module @m [#nvvm.target<chip = "sm_90">] {
  // CHECK: @bounded{{.*}}nvvm.reqntid = array<i32: 128, 1, 1>
  gpu.func @bounded(%a: !v) kernel attributes {nvvm.maxntid = array<i32: 128, 1, 1>} {
    %b = relayout.convert %a (from #rows to #columns) : !v -> !v
    gpu.return
  }
}
