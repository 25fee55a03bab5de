// The pass refuses what it cannot lower rightly.
// RUN: %with_layouts | relayout-opt --relayout-lower --split-input-file --verify-diagnostics

func.func @f(%a: !v) {
  // expected-error @below {{has no target}}
  %b = relayout.convert %a (from #rows to #columns) : !v -> !v
  return
}

// -----

gpu.module @m [#nvvm.target<chip = "sm_50">] {
  gpu.func @f(%a: !v) {
    // expected-error @below {{unsupported target 'sm_50'}}
    %b = relayout.convert %a (from #rows to #columns) : !v -> !v
    gpu.return
  }
}

// -----

func.func @host(%a: !v, %n: index) {
  gpu.launch blocks(%x, %y, %z) in (%gx = %n, %gy = %n, %gz = %n)
             threads(%i, %j, %k) in (%bx = %n, %by = %n, %bz = %n) {
    // expected-error @below {{run --gpu-kernel-outlining first}}
    %b = relayout.convert %a (from #rows to #columns) : !v -> !v
    gpu.terminator
  }
  return
}

// -----

gpu.module @m [#nvvm.target<chip = "sm_90a">] {
  func.func @helper(%a: !v) {
    // expected-error @below {{needs known_block_size to be 128, 1, 1}}
    %b = relayout.convert %a (from #rows to #columns) : !v -> !v
    return
  }
  // expected-note @below {{but here it is array<i32: 32, 4, 1>}}
  gpu.func @kernel(%a: !v) kernel attributes {known_block_size = array<i32: 32, 4, 1>} {
    func.call @helper(%a) : (!v) -> ()
    gpu.return
  }
}

// -----

#warp = #relayout.layout<tensor<256xf16, #ttg.blocked<{sizePerThread = [8], threadsPerWarp = [32], warpsPerCTA = [1], order = [0]}>>>
gpu.module @m [#nvvm.target<chip = "sm_90">] {
  gpu.func @kernel(%a: !v) kernel {
    // expected-note @below {{runs in the same kernel as this, which is for 128}}
    %b = relayout.convert %a (from #rows to #columns) : !v -> !v
    // expected-error @below {{is for 32 threads}}
    %c = relayout.convert %a (from #warp to #warp) : !v -> !v
    gpu.return
  }
}

// -----

gpu.module @m [#nvvm.target<chip = "sm_90">] {
  llvm.mlir.global internal @small() {addr_space = 3 : i32} : !llvm.array<512 x f16>
  gpu.func @kernel() kernel {
    %p = llvm.mlir.addressof @small : !llvm.ptr<3>
    // expected-error @below {{needs an allocation of 2048 bytes, but @small has 1024}}
    %b = relayout.shared_load %p (from #shared to #rows) : !llvm.ptr<3> -> !v
    gpu.return
  }
}

// -----

gpu.module @m [#nvvm.target<chip = "sm_90">, #nvvm.target<chip = "sm_80">] {
  gpu.func @f(%a: !v) {
    // expected-error @below {{is in a module with several targets}}
    %b = relayout.convert %a (from #rows to #columns) : !v -> !v
    gpu.return
  }
}

// -----

gpu.module @m [#nvvm.target<chip = "sm_80">] {
  gpu.func @f(%a: !v) {
    // expected-error @below {{CTAs}}
    %b = relayout.convert %a (from #upperAndLower to #leftAndRight) : !v -> !v
    gpu.return
  }
}

// -----

gpu.module @m [#rocdl.target<chip = "gfx1100", features = "+wavefrontsize64">] {
  gpu.func @f(%a: !v) {
    // expected-error @below {{needs waves of 32 lanes on gfx1100}}
    %b = relayout.convert %a (from #rows to #columns) : !v -> !v
    gpu.return
  }
}

// -----

#wide = #relayout.layout<tensor<32xi64, #ttg.linear<{register = [], lane = [[1], [2], [4], [8], [16]], warp = [], block = []}>>>
gpu.module @m [#rocdl.target<chip = "gfx1100">] {
  gpu.func @f(%a: vector<1x!llvm.ptr<7>>) {
    // expected-error @below {{cannot move pointers of more than 64 bits}}
    %b = relayout.convert %a (from #wide to #wide) : vector<1x!llvm.ptr<7>> -> vector<1x!llvm.ptr<7>>
    gpu.return
  }
}

// -----

gpu.module @m [#nvvm.target<chip = "sm_90">] {
  gpu.func @kernel(%a: !v) kernel attributes {nvvm.maxntid = array<i32: 64, 1, 1>} {
    // expected-error @below {{needs 128 threads, but nvvm.maxntid is}}
    %b = relayout.convert %a (from #rows to #columns) : !v -> !v
    gpu.return
  }
}
