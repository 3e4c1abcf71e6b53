// b[i] = 5 - a[i] for each i below n, in Neura IR with branches.
func.func @scale(%n: i32, %a: !llvm.ptr, %b: !llvm.ptr) {
  %zero = "neura.constant"() <{value = 0 : i32}> : () -> i32
  neura.br %zero : i32 to ^test
^test(%i: i32):
  %more = "neura.icmp"(%i, %n) <{cmpType = "slt"}> : (i32, i32) -> i1
  neura.cond_br %more : i1 then to ^body else to ^done
^body:
  %from = "neura.gep"(%a, %i) <{operandSegmentSizes = array<i32: 1, 1>}> : (!llvm.ptr, i32) -> !llvm.ptr
  %old = "neura.load"(%from) : (!llvm.ptr) -> i32
  %new = "neura.sub"(%old) {lhs_value = 5 : i32} : (i32) -> i32
  %to = "neura.gep"(%b, %i) <{operandSegmentSizes = array<i32: 1, 1>}> : (!llvm.ptr, i32) -> !llvm.ptr
  "neura.store"(%new, %to) : (i32, !llvm.ptr) -> ()
  %next = "neura.add"(%i) {rhs_value = 1 : i32} : (i32) -> i32
  neura.br %next : i32 to ^test
^done:
  "neura.return"() : () -> ()
}
