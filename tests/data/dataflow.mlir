// a[i] = i * k for i from 0 to 5, as Neura lowers it: k goes round in a phi, and nothing orders the return.
module {
  func.func @kernel(%arg0: i32, %arg1: !llvm.ptr) -> !llvm.void attributes {dataflow_mode = "predicate"} {
    %k0 = "neura.grant_once"() <{constant_value = "%arg0"}> : () -> !neura.data<i32, i1>
    %i0 = "neura.grant_once"() <{predicate = true, constant_value = 0 : i32}> : () -> !neura.data<i32, i1>
    %kr = neura.reserve : !neura.data<i32, i1>
    %k = "neura.phi"(%kr, %k0) : (!neura.data<i32, i1>, !neura.data<i32, i1>) -> !neura.data<i32, i1>
    %ir = neura.reserve : !neura.data<i32, i1>
    %i = neura.phi_start %i0, %ir : !neura.data<i32, i1>, !neura.data<i32, i1> -> !neura.data<i32, i1>
    %p = "neura.gep"(%i) <{operandSegmentSizes = array<i32: 0, 1>}> {lhs_value = "%arg1"} : (!neura.data<i32, i1>) -> !neura.data<!llvm.ptr, i1>
    %v = "neura.mul"(%i, %k) : (!neura.data<i32, i1>, !neura.data<i32, i1>) -> !neura.data<i32, i1>
    "neura.store"(%v, %p) : (!neura.data<i32, i1>, !neura.data<!llvm.ptr, i1>) -> ()
    %next = "neura.add"(%i) {rhs_value = 1 : i32} : (!neura.data<i32, i1>) -> !neura.data<i32, i1>
    %done = "neura.icmp"(%next) <{cmpType = "eq"}> {rhs_value = 6 : i32} : (!neura.data<i32, i1>) -> !neura.data<i1, i1>
    %more = "neura.not"(%done) : (!neura.data<i1, i1>) -> !neura.data<i1, i1>
    %i1 = neura.grant_predicate %next, %more : !neura.data<i32, i1>, !neura.data<i1, i1> -> !neura.data<i32, i1>
    neura.ctrl_mov %i1 -> %ir : !neura.data<i32, i1> !neura.data<i32, i1>
    %k1 = neura.grant_predicate %k, %more : !neura.data<i32, i1>, !neura.data<i1, i1> -> !neura.data<i32, i1>
    neura.ctrl_mov %k1 -> %kr : !neura.data<i32, i1> !neura.data<i32, i1>
    %end = neura.grant_predicate %done, %done : !neura.data<i1, i1>, !neura.data<i1, i1> -> !neura.data<i1, i1>
    neura.return_void %end : !neura.data<i1, i1>
    neura.yield
  }
}
