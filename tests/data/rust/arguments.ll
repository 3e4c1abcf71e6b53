; ModuleID = 'arguments.fdae59fed1173b25-cgu.0'
source_filename = "arguments.fdae59fed1173b25-cgu.0"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: mustprogress nofree norecurse nosync nounwind nonlazybind willreturn memory(none) uwtable
define noundef range(i32 -256, 255) i32 @bytes(i32 %0) unnamed_addr #0 !dbg !7 {
start:
    #dbg_value(i32 %0, !18, !DIExpression(DW_OP_LLVM_convert, 32, DW_ATE_unsigned, DW_OP_LLVM_convert, 8, DW_ATE_unsigned, DW_OP_stack_value, DW_OP_LLVM_fragment, 0, 8), !20)
    #dbg_value(i32 %0, !18, !DIExpression(DW_OP_constu, 8, DW_OP_shr, DW_OP_LLVM_convert, 32, DW_ATE_unsigned, DW_OP_LLVM_convert, 16, DW_ATE_unsigned, DW_OP_stack_value, DW_OP_LLVM_fragment, 8, 16), !20)
    #dbg_value(i32 %0, !18, !DIExpression(DW_OP_constu, 24, DW_OP_shr, DW_OP_LLVM_convert, 32, DW_ATE_unsigned, DW_OP_LLVM_convert, 8, DW_ATE_unsigned, DW_OP_stack_value, DW_OP_LLVM_fragment, 24, 8), !20)
  %sext = shl i32 %0, 24, !dbg !21
  %_2 = ashr exact i32 %sext, 24, !dbg !21
  %_4 = ashr i32 %0, 24, !dbg !22
  %_0 = add nsw i32 %_2, %_4, !dbg !21
  ret i32 %_0, !dbg !23
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind nonlazybind willreturn memory(argmem: read) uwtable
define noundef range(i32 -1, 256) i32 @niche(ptr noalias noundef readonly align 1 captures(address_is_null) dereferenceable_or_null(1) %x) unnamed_addr #1 personality ptr @rust_eh_personality !dbg !24 {
start:
    #dbg_value(ptr %x, !47, !DIExpression(), !48)
    #dbg_value(ptr %x, !49, !DIExpression(), !65)
    #dbg_value(i32 -1, !61, !DIExpression(), !65)
    #dbg_declare(ptr poison, !62, !DIExpression(), !67)
  %.not.i = icmp eq ptr %x, null, !dbg !68
  br i1 %.not.i, label %"_ZN4core6option15Option$LT$T$GT$6map_or17h429c0b9a60f713baE.exit", label %bb3.i, !dbg !69

bb3.i:                                            ; preds = %start
    #dbg_value(ptr %x, !63, !DIExpression(), !70)
  %.val.i = load i8, ptr %x, align 1, !dbg !71, !alias.scope !72, !noundef !19
    #dbg_declare(ptr poison, !75, !DIExpression(), !81)
    #dbg_value(ptr poison, !80, !DIExpression(), !83)
  %_0.i.i = zext i8 %.val.i to i32, !dbg !84
  br label %"_ZN4core6option15Option$LT$T$GT$6map_or17h429c0b9a60f713baE.exit", !dbg !85

"_ZN4core6option15Option$LT$T$GT$6map_or17h429c0b9a60f713baE.exit": ; preds = %start, %bb3.i
  %_0.sroa.0.0.i = phi i32 [ %_0.i.i, %bb3.i ], [ -1, %start ], !dbg !65
  ret i32 %_0.sroa.0.0.i, !dbg !86
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind nonlazybind willreturn memory(argmem: read) uwtable
define noundef i32 @option(ptr noalias noundef readonly align 4 captures(none) dereferenceable(8) %x1) unnamed_addr #1 !dbg !87 {
start:
    #dbg_value(ptr %x1, !106, !DIExpression(), !107)
    #dbg_value(i32 -1, !108, !DIExpression(), !117)
  %0 = load i32, ptr %x1, align 4, !dbg !119, !range !120, !noundef !19
    #dbg_value(i32 %0, !114, !DIExpression(DW_OP_LLVM_fragment, 0, 32), !117)
    #dbg_value(i32 poison, !114, !DIExpression(DW_OP_LLVM_fragment, 32, 32), !117)
  %1 = trunc nuw i32 %0 to i1, !dbg !121
  %2 = getelementptr inbounds nuw i8, ptr %x1, i64 4, !dbg !121
  %3 = load i32, ptr %2, align 4, !dbg !121
  %x.sroa.0.0 = select i1 %1, i32 %3, i32 -1, !dbg !121
  ret i32 %x.sroa.0.0, !dbg !122
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind nonlazybind willreturn memory(none) uwtable
define noundef i32 @option_by_value(i32 noundef range(i32 0, 2) %0, i32 %1) unnamed_addr #0 !dbg !123 {
start:
    #dbg_value(i32 %0, !127, !DIExpression(DW_OP_LLVM_fragment, 0, 32), !128)
    #dbg_value(i32 %0, !129, !DIExpression(DW_OP_LLVM_fragment, 0, 32), !135)
    #dbg_value(i32 %1, !127, !DIExpression(DW_OP_LLVM_fragment, 32, 32), !128)
    #dbg_value(i32 %1, !129, !DIExpression(DW_OP_LLVM_fragment, 32, 32), !135)
    #dbg_value(i32 -1, !132, !DIExpression(), !135)
  %2 = trunc nuw i32 %0 to i1, !dbg !137
  %. = select i1 %2, i32 %1, i32 -1, !dbg !135
  ret i32 %., !dbg !138
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind nonlazybind willreturn memory(none) uwtable
define noundef i32 @pair(i32 noundef %p.0, i8 noundef %p.1) unnamed_addr #0 !dbg !139 {
start:
    #dbg_value(i32 %p.0, !147, !DIExpression(DW_OP_LLVM_fragment, 0, 32), !148)
    #dbg_value(i8 %p.1, !147, !DIExpression(DW_OP_LLVM_fragment, 32, 8), !148)
  %_3 = zext i8 %p.1 to i32, !dbg !149
  %_2 = mul nuw nsw i32 %_3, 1000, !dbg !149
  %_0 = add i32 %_2, %p.0, !dbg !149
  ret i32 %_0, !dbg !150
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind nonlazybind willreturn memory(read, inaccessiblemem: none, target_mem0: none, target_mem1: none) uwtable
define noundef i64 @result(ptr noalias noundef readonly align 8 captures(none) dereferenceable(16) %x) unnamed_addr #2 !dbg !151 {
start:
    #dbg_value(ptr %x, !173, !DIExpression(), !180)
  %_2 = load i64, ptr %x, align 8, !dbg !181, !range !182, !noundef !19
  %0 = getelementptr inbounds nuw i8, ptr %x, i64 8, !dbg !181
  %1 = trunc nuw i64 %_2 to i1, !dbg !183
  br i1 %1, label %bb2, label %bb3, !dbg !183

bb2:                                              ; preds = %start
    #dbg_value(ptr %x, !177, !DIExpression(DW_OP_plus_uconst, 8, DW_OP_stack_value), !184)
  %_6 = load ptr, ptr %0, align 8, !dbg !185, !nonnull !19, !align !186, !noundef !19
  %_5 = load i8, ptr %_6, align 1, !dbg !185, !noundef !19
  %2 = zext i8 %_5 to i64, !dbg !185
  br label %bb4, !dbg !187

bb3:                                              ; preds = %start
    #dbg_value(ptr %x, !174, !DIExpression(DW_OP_plus_uconst, 8, DW_OP_stack_value), !188)
  %3 = load i64, ptr %0, align 8, !dbg !189, !noundef !19
  br label %bb4, !dbg !190

bb4:                                              ; preds = %bb2, %bb3
  %_0.sroa.0.0 = phi i64 [ %2, %bb2 ], [ %3, %bb3 ], !dbg !191
  ret i64 %_0.sroa.0.0, !dbg !192
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind nonlazybind willreturn memory(argmem: read) uwtable
define noundef i32 @second(ptr noalias noundef readonly align 4 captures(none) dereferenceable(16) %s) unnamed_addr #1 !dbg !193 {
start:
    #dbg_value(ptr %s, !216, !DIExpression(), !221)
  %0 = getelementptr inbounds nuw i8, ptr %s, i64 8, !dbg !222
  %1 = load i8, ptr %0, align 4, !dbg !222, !range !223, !noundef !19
  switch i8 %1, label %default.unreachable3 [
    i8 0, label %bb5
    i8 1, label %bb3
    i8 2, label %bb2
  ], !dbg !224

default.unreachable3:                             ; preds = %start
  unreachable

bb3:                                              ; preds = %start
  %2 = getelementptr inbounds nuw i8, ptr %s, i64 9, !dbg !225
  %n = load i8, ptr %2, align 1, !dbg !225, !noundef !19
    #dbg_value(i8 %n, !217, !DIExpression(), !226)
  %3 = zext i8 %n to i32, !dbg !227
  br label %bb5, !dbg !228

bb2:                                              ; preds = %start
  %4 = getelementptr inbounds nuw i8, ptr %s, i64 12, !dbg !229
  %n1 = load i32, ptr %4, align 4, !dbg !229, !noundef !19
    #dbg_value(i32 %n1, !219, !DIExpression(), !230)
  %5 = mul i32 %n1, %n1, !dbg !231
  br label %bb5, !dbg !232

bb5:                                              ; preds = %start, %bb2, %bb3
  %_0.sroa.0.0 = phi i32 [ %5, %bb2 ], [ %3, %bb3 ], [ 0, %start ], !dbg !233
  ret i32 %_0.sroa.0.0, !dbg !234
}

; Function Attrs: mustprogress nofree norecurse nosync nounwind nonlazybind willreturn memory(argmem: write) uwtable
define void @take(ptr noalias noundef writeonly align 4 captures(none) dereferenceable(8) initializes((0, 4)) %x) unnamed_addr #3 !dbg !235 {
start:
    #dbg_value(ptr %x, !240, !DIExpression(), !241)
  store i32 0, ptr %x, align 4, !dbg !242
  ret void, !dbg !243
}

; Function Attrs: nounwind nonlazybind uwtable
declare noundef range(i32 0, 10) i32 @rust_eh_personality(i32 noundef, i32 noundef, i64 noundef, ptr noundef, ptr noundef) unnamed_addr #4

attributes #0 = { mustprogress nofree norecurse nosync nounwind nonlazybind willreturn memory(none) uwtable "probe-stack"="inline-asm" "target-cpu"="x86-64" }
attributes #1 = { mustprogress nofree norecurse nosync nounwind nonlazybind willreturn memory(argmem: read) uwtable "probe-stack"="inline-asm" "target-cpu"="x86-64" }
attributes #2 = { mustprogress nofree norecurse nosync nounwind nonlazybind willreturn memory(read, inaccessiblemem: none, target_mem0: none, target_mem1: none) uwtable "probe-stack"="inline-asm" "target-cpu"="x86-64" }
attributes #3 = { mustprogress nofree norecurse nosync nounwind nonlazybind willreturn memory(argmem: write) uwtable "probe-stack"="inline-asm" "target-cpu"="x86-64" }
attributes #4 = { nounwind nonlazybind uwtable "probe-stack"="inline-asm" "target-cpu"="x86-64" }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.ident = !{!4}
!llvm.dbg.cu = !{!5}

!0 = !{i32 8, !"PIC Level", i32 2}
!1 = !{i32 2, !"RtLibUseGOT", i32 1}
!2 = !{i32 7, !"Dwarf Version", i32 4}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !{!"rustc version 1.95.0 (59807616e 2026-04-14)"}
!5 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !6, producer: "clang LLVM (rustc version 1.95.0 (59807616e 2026-04-14))", isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, splitDebugInlining: false, nameTableKind: None)
!6 = !DIFile(filename: "arguments.rs/@/arguments.fdae59fed1173b25-cgu.0", directory: ".")
!7 = distinct !DISubprogram(name: "bytes", scope: !9, file: !8, line: 11, type: !10, scopeLine: 11, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !19, retainedNodes: !17)
!8 = !DIFile(filename: "arguments.rs", directory: ".", checksumkind: CSK_MD5, checksum: "9e6b2f78bea797459843ab2b5f653251")
!9 = !DINamespace(name: "arguments", scope: null)
!10 = !DISubroutineType(types: !11)
!11 = !{!12, !13}
!12 = !DIBasicType(name: "i32", size: 32, encoding: DW_ATE_signed)
!13 = !DICompositeType(tag: DW_TAG_array_type, baseType: !14, size: 32, align: 8, elements: !15)
!14 = !DIBasicType(name: "i8", size: 8, encoding: DW_ATE_signed)
!15 = !{!16}
!16 = !DISubrange(count: 4, lowerBound: 0)
!17 = !{!18}
!18 = !DILocalVariable(name: "a", arg: 1, scope: !7, file: !8, line: 11, type: !13)
!19 = !{}
!20 = !DILocation(line: 0, scope: !7)
!21 = !DILocation(line: 11, column: 48, scope: !7)
!22 = !DILocation(line: 11, column: 62, scope: !7)
!23 = !DILocation(line: 11, column: 75, scope: !7)
!24 = distinct !DISubprogram(name: "niche", scope: !9, file: !8, line: 8, type: !25, scopeLine: 8, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !19, retainedNodes: !46)
!25 = !DISubroutineType(types: !26)
!26 = !{!12, !27}
!27 = !DICompositeType(tag: DW_TAG_structure_type, name: "Option<&u8>", scope: !29, file: !28, size: 64, align: 64, flags: DIFlagPublic, elements: !31, templateParams: !19, identifier: "3b67d0b985d7948cbcd165e8f506b6b")
!28 = !DIFile(filename: "<unknown>", directory: "")
!29 = !DINamespace(name: "option", scope: !30)
!30 = !DINamespace(name: "core", scope: null)
!31 = !{!32}
!32 = !DICompositeType(tag: DW_TAG_variant_part, scope: !27, file: !28, size: 64, align: 64, elements: !33, templateParams: !19, identifier: "71ac802c7c0ad94fb78370f38c746073", discriminator: !44)
!33 = !{!34, !40}
!34 = !DIDerivedType(tag: DW_TAG_member, name: "None", scope: !32, file: !28, baseType: !35, size: 64, align: 64, extraData: i64 0)
!35 = !DICompositeType(tag: DW_TAG_structure_type, name: "None", scope: !27, file: !28, size: 64, align: 64, flags: DIFlagPublic, elements: !19, templateParams: !36, identifier: "96753c70fadc75c257dd53d37c46d25d")
!36 = !{!37}
!37 = !DITemplateTypeParameter(name: "T", type: !38)
!38 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "&u8", baseType: !39, size: 64, align: 64, dwarfAddressSpace: 0)
!39 = !DIBasicType(name: "u8", size: 8, encoding: DW_ATE_unsigned)
!40 = !DIDerivedType(tag: DW_TAG_member, name: "Some", scope: !32, file: !28, baseType: !41, size: 64, align: 64)
!41 = !DICompositeType(tag: DW_TAG_structure_type, name: "Some", scope: !27, file: !28, size: 64, align: 64, flags: DIFlagPublic, elements: !42, templateParams: !36, identifier: "8bb1dfc82a8e90ce425eae44ff5f9ea4")
!42 = !{!43}
!43 = !DIDerivedType(tag: DW_TAG_member, name: "__0", scope: !41, file: !28, baseType: !38, size: 64, align: 64, flags: DIFlagPublic)
!44 = !DIDerivedType(tag: DW_TAG_member, scope: !27, file: !28, baseType: !45, size: 64, align: 64, flags: DIFlagArtificial)
!45 = !DIBasicType(name: "u64", size: 64, encoding: DW_ATE_unsigned)
!46 = !{!47}
!47 = !DILocalVariable(name: "x", arg: 1, scope: !24, file: !8, line: 8, type: !27)
!48 = !DILocation(line: 0, scope: !24)
!49 = !DILocalVariable(name: "self", arg: 1, scope: !50, file: !51, line: 1224, type: !27)
!50 = distinct !DISubprogram(name: "map_or<&u8, i32, arguments::niche::{closure_env#0}>", linkageName: "_ZN4core6option15Option$LT$T$GT$6map_or17h429c0b9a60f713baE", scope: !27, file: !51, line: 1224, type: !52, scopeLine: 1224, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !57, declaration: !56, retainedNodes: !60)
!51 = !DIFile(filename: "library/core/src/option.rs", directory: "/rustc/59807616e1fa2540724bfbac14d7976d7e4a3860", checksumkind: CSK_MD5, checksum: "3f12dd837a95e960b90752f70f5ddc0e")
!52 = !DISubroutineType(types: !53)
!53 = !{!12, !27, !12, !54}
!54 = !DICompositeType(tag: DW_TAG_structure_type, name: "{closure_env#0}", scope: !55, file: !28, align: 8, elements: !19, identifier: "eeddc8e4884e59d73aa6c4b5c640ffbe")
!55 = !DINamespace(name: "niche", scope: !9)
!56 = !DISubprogram(name: "map_or<&u8, i32, arguments::niche::{closure_env#0}>", linkageName: "_ZN4core6option15Option$LT$T$GT$6map_or17h429c0b9a60f713baE", scope: !27, file: !51, line: 1224, type: !52, scopeLine: 1224, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagOptimized, templateParams: !57)
!57 = !{!37, !58, !59}
!58 = !DITemplateTypeParameter(name: "U", type: !12)
!59 = !DITemplateTypeParameter(name: "F", type: !54)
!60 = !{!49, !61, !62, !63}
!61 = !DILocalVariable(name: "default", arg: 2, scope: !50, file: !51, line: 1224, type: !12)
!62 = !DILocalVariable(name: "f", arg: 3, scope: !50, file: !51, line: 1224, type: !54)
!63 = !DILocalVariable(name: "t", scope: !64, file: !51, line: 1230, type: !38, align: 64)
!64 = distinct !DILexicalBlock(scope: !50, file: !51, line: 1230, column: 13)
!65 = !DILocation(line: 0, scope: !50, inlinedAt: !66)
!66 = distinct !DILocation(line: 8, column: 54, scope: !24)
!67 = !DILocation(line: 1224, column: 49, scope: !50, inlinedAt: !66)
!68 = !DILocation(line: 1229, column: 15, scope: !50, inlinedAt: !66)
!69 = !DILocation(line: 1229, column: 9, scope: !50, inlinedAt: !66)
!70 = !DILocation(line: 0, scope: !64, inlinedAt: !66)
!71 = !DILocation(line: 1230, column: 24, scope: !64, inlinedAt: !66)
!72 = !{!73}
!73 = distinct !{!73, !74, !"_ZN4core6option15Option$LT$T$GT$6map_or17h429c0b9a60f713baE: argument 0"}
!74 = distinct !{!74, !"_ZN4core6option15Option$LT$T$GT$6map_or17h429c0b9a60f713baE"}
!75 = !DILocalVariable(arg: 1, scope: !76, file: !8, line: 8, type: !54)
!76 = distinct !DISubprogram(name: "{closure#0}", linkageName: "_ZN9arguments5niche28_$u7b$$u7b$closure$u7d$$u7d$17h0537165a2f21ec88E", scope: !55, file: !8, line: 8, type: !77, scopeLine: 8, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !19, retainedNodes: !79)
!77 = !DISubroutineType(types: !78)
!78 = !{!12, !54, !38}
!79 = !{!80, !75}
!80 = !DILocalVariable(name: "p", arg: 2, scope: !76, file: !8, line: 8, type: !38)
!81 = !DILocation(line: 8, column: 65, scope: !76, inlinedAt: !82)
!82 = distinct !DILocation(line: 1230, column: 24, scope: !64, inlinedAt: !66)
!83 = !DILocation(line: 0, scope: !76, inlinedAt: !82)
!84 = !DILocation(line: 8, column: 69, scope: !76, inlinedAt: !82)
!85 = !DILocation(line: 1233, column: 5, scope: !50, inlinedAt: !66)
!86 = !DILocation(line: 8, column: 81, scope: !24)
!87 = distinct !DISubprogram(name: "option", scope: !9, file: !8, line: 5, type: !88, scopeLine: 5, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !19, retainedNodes: !105)
!88 = !DISubroutineType(types: !89)
!89 = !{!12, !90}
!90 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "&core::option::Option<i32>", baseType: !91, size: 64, align: 64, dwarfAddressSpace: 0)
!91 = !DICompositeType(tag: DW_TAG_structure_type, name: "Option<i32>", scope: !29, file: !28, size: 64, align: 32, flags: DIFlagPublic, elements: !92, templateParams: !19, identifier: "9405ac4e2c6c777f392a88ba61a7ee59")
!92 = !{!93}
!93 = !DICompositeType(tag: DW_TAG_variant_part, scope: !91, file: !28, size: 64, align: 32, elements: !94, templateParams: !19, identifier: "e2f41d4aeb07e70e2deec5714d40b3f5", discriminator: !103)
!94 = !{!95, !99}
!95 = !DIDerivedType(tag: DW_TAG_member, name: "None", scope: !93, file: !28, baseType: !96, size: 64, align: 32, extraData: i32 0)
!96 = !DICompositeType(tag: DW_TAG_structure_type, name: "None", scope: !91, file: !28, size: 64, align: 32, flags: DIFlagPublic, elements: !19, templateParams: !97, identifier: "61a3ce2df84cf17e4abf9bd216f81f54")
!97 = !{!98}
!98 = !DITemplateTypeParameter(name: "T", type: !12)
!99 = !DIDerivedType(tag: DW_TAG_member, name: "Some", scope: !93, file: !28, baseType: !100, size: 64, align: 32, extraData: i32 1)
!100 = !DICompositeType(tag: DW_TAG_structure_type, name: "Some", scope: !91, file: !28, size: 64, align: 32, flags: DIFlagPublic, elements: !101, templateParams: !97, identifier: "d5be8f80a28faf7bfb7a6bc63bf0c7cc")
!101 = !{!102}
!102 = !DIDerivedType(tag: DW_TAG_member, name: "__0", scope: !100, file: !28, baseType: !12, size: 32, align: 32, offset: 32, flags: DIFlagPublic)
!103 = !DIDerivedType(tag: DW_TAG_member, scope: !91, file: !28, baseType: !104, size: 32, align: 32, flags: DIFlagArtificial)
!104 = !DIBasicType(name: "u32", size: 32, encoding: DW_ATE_unsigned)
!105 = !{!106}
!106 = !DILocalVariable(name: "x", arg: 1, scope: !87, file: !8, line: 5, type: !90)
!107 = !DILocation(line: 0, scope: !87)
!108 = !DILocalVariable(name: "default", scope: !109, file: !51, line: 1038, type: !12, align: 32)
!109 = distinct !DISubprogram(name: "unwrap_or<i32>", linkageName: "_ZN4core6option15Option$LT$T$GT$9unwrap_or17h1701a551b61c3050E", scope: !91, file: !51, line: 1038, type: !110, scopeLine: 1038, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !97, declaration: !112, retainedNodes: !113)
!110 = !DISubroutineType(types: !111)
!111 = !{!12, !91, !12}
!112 = !DISubprogram(name: "unwrap_or<i32>", linkageName: "_ZN4core6option15Option$LT$T$GT$9unwrap_or17h1701a551b61c3050E", scope: !91, file: !51, line: 1038, type: !110, scopeLine: 1038, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagOptimized, templateParams: !97)
!113 = !{!114, !108, !115}
!114 = !DILocalVariable(name: "self", arg: 1, scope: !109, file: !51, line: 1038, type: !91)
!115 = !DILocalVariable(name: "x", scope: !116, file: !51, line: 1043, type: !12, align: 32)
!116 = distinct !DILexicalBlock(scope: !109, file: !51, line: 1043, column: 13)
!117 = !DILocation(line: 0, scope: !109, inlinedAt: !118)
!118 = !DILocation(line: 5, column: 56, scope: !87)
!119 = !DILocation(line: 5, column: 54, scope: !87)
!120 = !{i32 0, i32 2}
!121 = !DILocation(line: 1042, column: 9, scope: !109, inlinedAt: !118)
!122 = !DILocation(line: 5, column: 71, scope: !87)
!123 = distinct !DISubprogram(name: "option_by_value", scope: !9, file: !8, line: 6, type: !124, scopeLine: 6, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !19, retainedNodes: !126)
!124 = !DISubroutineType(types: !125)
!125 = !{!12, !91}
!126 = !{!127}
!127 = !DILocalVariable(name: "x", arg: 1, scope: !123, file: !8, line: 6, type: !91)
!128 = !DILocation(line: 0, scope: !123)
!129 = !DILocalVariable(name: "self", arg: 1, scope: !130, file: !51, line: 1038, type: !91)
!130 = distinct !DISubprogram(name: "unwrap_or<i32>", linkageName: "_ZN4core6option15Option$LT$T$GT$9unwrap_or17h1701a551b61c3050E", scope: !91, file: !51, line: 1038, type: !110, scopeLine: 1038, flags: DIFlagPrototyped, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !97, declaration: !112, retainedNodes: !131)
!131 = !{!129, !132, !133}
!132 = !DILocalVariable(name: "default", scope: !130, file: !51, line: 1038, type: !12, align: 32)
!133 = !DILocalVariable(name: "x", scope: !134, file: !51, line: 1043, type: !12, align: 32)
!134 = distinct !DILexicalBlock(scope: !130, file: !51, line: 1043, column: 13)
!135 = !DILocation(line: 0, scope: !130, inlinedAt: !136)
!136 = !DILocation(line: 6, column: 64, scope: !123)
!137 = !DILocation(line: 1042, column: 9, scope: !130, inlinedAt: !136)
!138 = !DILocation(line: 6, column: 79, scope: !123)
!139 = distinct !DISubprogram(name: "pair", scope: !9, file: !8, line: 10, type: !140, scopeLine: 10, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !19, retainedNodes: !146)
!140 = !DISubroutineType(types: !141)
!141 = !{!104, !142}
!142 = !DICompositeType(tag: DW_TAG_structure_type, name: "Pair", scope: !9, file: !28, size: 64, align: 32, flags: DIFlagPublic, elements: !143, templateParams: !19, identifier: "2a418bcefeb1d4d8ead7bda74c7841f2")
!143 = !{!144, !145}
!144 = !DIDerivedType(tag: DW_TAG_member, name: "a", scope: !142, file: !28, baseType: !39, size: 8, align: 8, offset: 32, flags: DIFlagPrivate)
!145 = !DIDerivedType(tag: DW_TAG_member, name: "b", scope: !142, file: !28, baseType: !104, size: 32, align: 32, flags: DIFlagPrivate)
!146 = !{!147}
!147 = !DILocalVariable(name: "p", arg: 1, scope: !139, file: !8, line: 10, type: !142)
!148 = !DILocation(line: 0, scope: !139)
!149 = !DILocation(line: 10, column: 44, scope: !139)
!150 = !DILocation(line: 10, column: 69, scope: !139)
!151 = distinct !DISubprogram(name: "result", scope: !9, file: !8, line: 9, type: !152, scopeLine: 9, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !19, retainedNodes: !172)
!152 = !DISubroutineType(types: !153)
!153 = !{!45, !154}
!154 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "&core::result::Result<u64, &u8>", baseType: !155, size: 64, align: 64, dwarfAddressSpace: 0)
!155 = !DICompositeType(tag: DW_TAG_structure_type, name: "Result<u64, &u8>", scope: !156, file: !28, size: 128, align: 64, flags: DIFlagPublic, elements: !157, templateParams: !19, identifier: "5eeb77f9a4a4f397765e194dcbef6eaa")
!156 = !DINamespace(name: "result", scope: !30)
!157 = !{!158}
!158 = !DICompositeType(tag: DW_TAG_variant_part, scope: !155, file: !28, size: 128, align: 64, elements: !159, templateParams: !19, identifier: "d1230a2dfe69c95b71b62eeb98745bcb", discriminator: !171)
!159 = !{!160, !167}
!160 = !DIDerivedType(tag: DW_TAG_member, name: "Ok", scope: !158, file: !28, baseType: !161, size: 128, align: 64, extraData: i64 0)
!161 = !DICompositeType(tag: DW_TAG_structure_type, name: "Ok", scope: !155, file: !28, size: 128, align: 64, flags: DIFlagPublic, elements: !162, templateParams: !164, identifier: "41cfddec83adb852cda39b6d64a181cf")
!162 = !{!163}
!163 = !DIDerivedType(tag: DW_TAG_member, name: "__0", scope: !161, file: !28, baseType: !45, size: 64, align: 64, offset: 64, flags: DIFlagPublic)
!164 = !{!165, !166}
!165 = !DITemplateTypeParameter(name: "T", type: !45)
!166 = !DITemplateTypeParameter(name: "E", type: !38)
!167 = !DIDerivedType(tag: DW_TAG_member, name: "Err", scope: !158, file: !28, baseType: !168, size: 128, align: 64, extraData: i64 1)
!168 = !DICompositeType(tag: DW_TAG_structure_type, name: "Err", scope: !155, file: !28, size: 128, align: 64, flags: DIFlagPublic, elements: !169, templateParams: !164, identifier: "bda1579beb7f67ada0f99f96f60942cc")
!169 = !{!170}
!170 = !DIDerivedType(tag: DW_TAG_member, name: "__0", scope: !168, file: !28, baseType: !38, size: 64, align: 64, offset: 64, flags: DIFlagPublic)
!171 = !DIDerivedType(tag: DW_TAG_member, scope: !155, file: !28, baseType: !45, size: 64, align: 64, flags: DIFlagArtificial)
!172 = !{!173, !174, !177}
!173 = !DILocalVariable(name: "x", arg: 1, scope: !151, file: !8, line: 9, type: !154)
!174 = !DILocalVariable(name: "n", scope: !175, file: !8, line: 9, type: !176, align: 64)
!175 = distinct !DILexicalBlock(scope: !151, file: !8, line: 9, column: 69)
!176 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "&u64", baseType: !45, size: 64, align: 64, dwarfAddressSpace: 0)
!177 = !DILocalVariable(name: "p", scope: !178, file: !8, line: 9, type: !179, align: 64)
!178 = distinct !DILexicalBlock(scope: !151, file: !8, line: 9, column: 82)
!179 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "&&u8", baseType: !38, size: 64, align: 64, dwarfAddressSpace: 0)
!180 = !DILocation(line: 0, scope: !151)
!181 = !DILocation(line: 9, column: 65, scope: !151)
!182 = !{i64 0, i64 2}
!183 = !DILocation(line: 9, column: 59, scope: !151)
!184 = !DILocation(line: 9, column: 86, scope: !178)
!185 = !DILocation(line: 9, column: 92, scope: !178)
!186 = !{i64 1}
!187 = !DILocation(line: 9, column: 101, scope: !151)
!188 = !DILocation(line: 9, column: 72, scope: !175)
!189 = !DILocation(line: 9, column: 78, scope: !175)
!190 = !DILocation(line: 9, column: 79, scope: !151)
!191 = !DILocation(line: 9, scope: !151)
!192 = !DILocation(line: 9, column: 106, scope: !151)
!193 = distinct !DISubprogram(name: "second", scope: !9, file: !8, line: 12, type: !194, scopeLine: 12, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !19, retainedNodes: !215)
!194 = !DISubroutineType(types: !195)
!195 = !{!104, !196}
!196 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "&[arguments::Shape; 2]", baseType: !197, size: 64, align: 64, dwarfAddressSpace: 0)
!197 = !DICompositeType(tag: DW_TAG_array_type, baseType: !198, size: 128, align: 32, elements: !213)
!198 = !DICompositeType(tag: DW_TAG_structure_type, name: "Shape", scope: !9, file: !28, size: 64, align: 32, flags: DIFlagPublic, elements: !199, templateParams: !19, identifier: "7a8746aeb9e0f1f8527d2a23401eec19")
!199 = !{!200}
!200 = !DICompositeType(tag: DW_TAG_variant_part, scope: !198, file: !28, size: 64, align: 32, elements: !201, templateParams: !19, identifier: "6e29ce49acdbc9c1fbc08ebbd05f6c8", discriminator: !212)
!201 = !{!202, !204, !208}
!202 = !DIDerivedType(tag: DW_TAG_member, name: "Dot", scope: !200, file: !28, baseType: !203, size: 64, align: 32, extraData: i8 0)
!203 = !DICompositeType(tag: DW_TAG_structure_type, name: "Dot", scope: !198, file: !28, size: 64, align: 32, flags: DIFlagPublic, elements: !19, identifier: "a0c024e81f21ea27beb046f0c7ff99f")
!204 = !DIDerivedType(tag: DW_TAG_member, name: "Line", scope: !200, file: !28, baseType: !205, size: 64, align: 32, extraData: i8 1)
!205 = !DICompositeType(tag: DW_TAG_structure_type, name: "Line", scope: !198, file: !28, size: 64, align: 32, flags: DIFlagPublic, elements: !206, templateParams: !19, identifier: "fd3d541ac555ba05f3de7735b49563f8")
!206 = !{!207}
!207 = !DIDerivedType(tag: DW_TAG_member, name: "__0", scope: !205, file: !28, baseType: !39, size: 8, align: 8, offset: 8, flags: DIFlagPublic)
!208 = !DIDerivedType(tag: DW_TAG_member, name: "Square", scope: !200, file: !28, baseType: !209, size: 64, align: 32, extraData: i8 2)
!209 = !DICompositeType(tag: DW_TAG_structure_type, name: "Square", scope: !198, file: !28, size: 64, align: 32, flags: DIFlagPublic, elements: !210, templateParams: !19, identifier: "8768adec1f0fcee8c19a2cc74aadeae0")
!210 = !{!211}
!211 = !DIDerivedType(tag: DW_TAG_member, name: "__0", scope: !209, file: !28, baseType: !104, size: 32, align: 32, offset: 32, flags: DIFlagPublic)
!212 = !DIDerivedType(tag: DW_TAG_member, scope: !198, file: !28, baseType: !39, size: 8, align: 8, flags: DIFlagArtificial)
!213 = !{!214}
!214 = !DISubrange(count: 2, lowerBound: 0)
!215 = !{!216, !217, !219}
!216 = !DILocalVariable(name: "s", arg: 1, scope: !193, file: !8, line: 12, type: !196)
!217 = !DILocalVariable(name: "n", scope: !218, file: !8, line: 13, type: !39, align: 8)
!218 = distinct !DILexicalBlock(scope: !193, file: !8, line: 13, column: 35)
!219 = !DILocalVariable(name: "n", scope: !220, file: !8, line: 13, type: !104, align: 32)
!220 = distinct !DILexicalBlock(scope: !193, file: !8, line: 13, column: 63)
!221 = !DILocation(line: 0, scope: !193)
!222 = !DILocation(line: 13, column: 11, scope: !193)
!223 = !{i8 0, i8 3}
!224 = !DILocation(line: 13, column: 5, scope: !193)
!225 = !DILocation(line: 13, column: 47, scope: !193)
!226 = !DILocation(line: 0, scope: !218)
!227 = !DILocation(line: 13, column: 53, scope: !218)
!228 = !DILocation(line: 13, column: 60, scope: !193)
!229 = !DILocation(line: 13, column: 77, scope: !193)
!230 = !DILocation(line: 0, scope: !220)
!231 = !DILocation(line: 13, column: 83, scope: !220)
!232 = !DILocation(line: 13, column: 87, scope: !193)
!233 = !DILocation(line: 13, scope: !193)
!234 = !DILocation(line: 14, column: 2, scope: !193)
!235 = distinct !DISubprogram(name: "take", scope: !9, file: !8, line: 7, type: !236, scopeLine: 7, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !5, templateParams: !19, retainedNodes: !239)
!236 = !DISubroutineType(types: !237)
!237 = !{null, !238}
!238 = !DIDerivedType(tag: DW_TAG_pointer_type, name: "&mut core::option::Option<i32>", baseType: !91, size: 64, align: 64, dwarfAddressSpace: 0)
!239 = !{!240}
!240 = !DILocalVariable(name: "x", arg: 1, scope: !235, file: !8, line: 7, type: !238)
!241 = !DILocation(line: 0, scope: !235)
!242 = !DILocation(line: 7, column: 49, scope: !235)
!243 = !DILocation(line: 7, column: 60, scope: !235)
