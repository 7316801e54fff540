// An inlining policy for clang -Oz, on LLVM 22's C++ API.
//
// The inliner works bottom-up, so a callee is already optimised, and it sees one source file at a
// time. It asks only about direct calls that may legally be inlined and need not be, again for the
// calls that inlining exposes: thousands of times a file. A limit on growth applies afterwards.
// Read the IR freely, but never change it: only the answers are kept.
//
// inline_policy.h brings <algorithm>, <cmath>, <optional> and LLVM's AssumptionCache,
// BlockFrequencyInfo, Dominators, InlineCost, InstIterator, Instructions, IntrinsicInst, LoopInfo,
// Module, ProfileSummaryInfo, TargetLibraryInfo, TargetTransformInfo and ValueTracking headers.

#include "inline_policy.h"

using namespace llvm;  // NOLINT(google-build-using-namespace): as in LLVM's own sources.

// LLVM's estimate of the code that inlining adds here, after simplifying with the arguments and net
// of the call itself. An instruction costs 5 and a call 25 more. The only call to a local function
// gets a bonus of 15000. Stock inlines below 5.
static std::optional<int> EstimateCost(CallBase& call, FunctionAnalysisManager& analyses) {
  const auto assumptions = [&](Function& function) -> AssumptionCache& {
    return analyses.getResult<AssumptionAnalysis>(function);
  };
  auto& target = analyses.getResult<TargetIRAnalysis>(*call.getCalledFunction());
  return getInliningCostEstimate(call, target, assumptions);
}

// `stock_inlines` is LLVM's own answer; returning it scores exactly 0.
bool ShouldInline(CallBase& call, FunctionAnalysisManager& analyses, bool stock_inlines) {
  const std::optional<int> estimate = EstimateCost(call, analyses);
  if (!estimate) return stock_inlines;

  Function& callee = *call.getCalledFunction();
  const int uses = callee.getNumUses();  // In this file, this call included.
  // A local or shared body is dropped once its last use is inlined. But a shared one (an inline
  // function or a template) stays in the program if any other file still calls it.
  const bool is_local = callee.hasLocalLinkage();
  const bool is_shared = callee.hasLinkOnceODRLinkage();
  const int constant_args = count_if(call.args(), [](Value* arg) { return isa<Constant>(arg); });
  const int stack_args = count_if(call.args(), [](Value* arg) { return isa<AllocaInst>(arg); });
  const int callee_calls = count_if(instructions(callee), [](Instruction& instruction) {
    return isa<CallBase>(instruction) && !isa<IntrinsicInst>(instruction);
  });

  // EVOLVE-BLOCK-START
  const auto is_call = [](User* user) { return isa<CallBase>(user) && !isa<IntrinsicInst>(user); };
  const auto users_of = [](Value* pointer) {  // Looks through field offsets.
    SmallVector<User*, 16> users(pointer->user_begin(), pointer->user_end());
    for (size_t i = 0; i < users.size() && i < 256; ++i)
      if (isa<GetElementPtrInst>(users[i])) append_range(users, users[i]->users());
    return users; };
  const auto lasting = [&](User* user) -> bool {  // A call likely to remain and pin its arguments.
    Function* fn = is_call(user) ? cast<CallBase>(user)->getCalledFunction() : &callee;
    return fn != &callee && (!fn || fn->isDeclaration() || fn->getInstructionCount() > 33); };
  double cost = *estimate + (callee.size() == 1 ? 0 : callee_calls ? -10 : 11);  // Leaves add more.
  for (Argument& arg : callee.args())  // LLVM takes stack accesses as free. Charge those that stay.
    if (Value* obj = call.getArgOperand(arg.getArgNo())->stripInBoundsConstantOffsets();
        isa<AllocaInst>(obj) && none_of(users_of(&arg), is_call) && any_of(users_of(obj), lasting))
      cost += 6.5 * count_if(users_of(&arg), [](User* u) { return isa<LoadInst, StoreInst>(u); });
  SmallVector<CallBase*, 16> sites;  // Calls as emitted: none in dead code, many in thin wrappers.
  for (User* user : callee.users()) if (auto* site = dyn_cast<CallBase>(user)) {
    Function& fn = *site->getCaller();
    int n = fn.isDeclarationForLinker() ? 0 : fn.isDiscardableIfUnused() ? fn.getNumUses() : 1;
    bool thin = fn.size() == 1 && fn.front().size() <= (uses > 1 ? 5u : 2u);
    sites.append(std::max<int>(site == &call, thin && !fn.hasAddressTaken() ? n : n > 0), site);
  }
  bool drops = (is_local || is_shared) && !callee.hasAddressTaken();  // The body can go.
  if (is_shared && callee.arg_size() == 1 && callee.doesNotThrow() && callee_calls)
    for (User* u : callee.getArg(0)->users())  // A destructor stays for another file's vtable.
      if (auto* vt = dyn_cast<GlobalVariable>(u->getOperand(0)->stripInBoundsConstantOffsets()))
        drops &= !(isa<StoreInst>(u) && vt->isDeclaration() && vt->hasGlobalUnnamedAddr());
  // A shared body that this file's own code calls repeatedly may well be kept by another file.
  const auto own = [](CallBase* site) { return !site->getCaller()->hasComdat(); };
  double odds = is_shared && count_if(sites, own) > 1 ? 0.8725 : 1.0;
  double credit = drops * odds * 1.5224;  // Templates collapse.
  if (is_shared && cost < 2 + credit * (cost + 40) / sites.size()) return true;
  DenseMap<Value*, Value*> subst;  // What the callee's values become at the site being priced.
  const auto bound = [&](Value* op) -> Value* { return subst.lookup(op) ? subst.lookup(op) : op; };
  const auto known = [&](Value* op) { return dyn_cast<ConstantInt>(bound(op)); };
  const auto fold = [&](Instruction& I) -> Value* {  // The constant or successor it folds to.
    if (!isa<BranchInst, SwitchInst, ICmpInst>(I) && I.getOpcode() != Instruction::And) return {};
    Value *x = bound(I.getOperand(0)), *y = I.isTerminator() ? x : bound(I.getOperand(1));
    ConstantInt *a = known(x), *b = known(y);
    if (a && isa<SwitchInst>(I)) return cast<SwitchInst>(I).findCaseValue(a)->getCaseSuccessor();
    if (I.isTerminator()) return a ? I.getSuccessor(a->isZero()) : nullptr;
    auto* test = dyn_cast<ICmpInst>(&I);  // Otherwise it is a mask.
    if (a && b) return ConstantInt::get(I.getType(), !test ? a->getValue() & b->getValue()
        : APInt(1, ICmpInst::compare(a->getValue(), b->getValue(), test->getPredicate())));
    return test && test->isEquality() && isa<Constant, AllocaInst>(x) && isa<Constant>(y)
        ? ConstantInt::getBool(I.getType(), (x == y) == test->isTrueWhenEqual()) : nullptr; };
  const auto bytes = [&](Instruction& I) -> int {  // Rough x86-64 size. Loads may fuse with a user.
    if (isa<IntrinsicInst>(I)) return isAssumeLikeIntrinsic(&I) ? 0 : isa<MemIntrinsic>(I) ? 16 : 6;
    int extra = isa<PHINode>(I) ? 2 * I.getNumOperands() - 4 : 0;  // Moves, addresses, constants.
    for (Value* op : I.operand_values())  // A small immediate is a push, a pop and unwind rows.
      if (auto* imm = known(op); imm && !imm->isZero())
        extra += imm->getValue().isSignedIntN(8) ? 4 * isa<CallBase, StoreInst>(I) : 3;
      else if (isa<GlobalVariable>(bound(op))) extra += 4;
    if (auto* inner = dyn_cast<CallBase>(&I)) return 8 + 3 * inner->arg_size() + extra;
    if (auto* gep = dyn_cast<GEPOperator>(&I)) return extra + 4 * !gep->hasAllConstantIndices();
    if (isa<AllocaInst, ReturnInst, UnreachableInst, TruncInst, PtrToIntInst>(I)) return 0;
    if (int n = I.isTerminator() ? I.getNumSuccessors() : 0) return n > 2 ? 6 * n : 2 * n - 1;
    int access = I.hasOneUse() && isa<CmpInst, BinaryOperator, ZExtInst>(I.user_back()) ? 2 : 4;
    if (isa<LoadInst, StoreInst>(I)) return isa<Constant>(I.getOperand(0)) ? 7 : access + extra;
    return extra + (isa<SelectInst>(I) || I.getType()->isFloatingPointTy() ? 6 : 3); };
  const auto frame = [&](Function& fn, CallBase* gone = nullptr) -> int {  // Prologue and unwind.
    DenseMap<Value*, int> born;  // How many calls precede each value, tail calls and `gone` aside.
    int calls = 0, saved = 0;  // A value that outlives a call takes one of six saved registers.
    for (auto I = inst_begin(fn); I != inst_end(fn) && saved < 6 && calls < 32; ++I) {
      for (Value* op : I->operand_values())
        if (isa<Argument, Instruction>(op) && born[op] < calls) ++saved, born[op] = INT_MAX;
      Instruction* next = I->getNextNode();
      if (isa_and_nonnull<BranchInst>(next)) next = &*next->getSuccessor(0)->getFirstNonPHIIt();
      born[&*I] = calls += is_call(&*I) && &*I != gone && !isa_and_nonnull<ReturnInst>(next); }
    return calls ? 10 + 7 * std::min(saved, 6) : 0; };
  const auto growth = [&](CallBase& site) -> int {  // Bytes added at `site`, less what folds away.
    for (Argument& arg : callee.args()) subst[&arg] = site.getArgOperand(arg.getArgNo());
    Function& to = *site.getCaller();  // It takes the larger frame, which counts if it will stay.
    int total = std::max(frame(callee), frame(to, callee_calls ? nullptr : &site)) - frame(to);
    total *= to.hasAddressTaken() || (to.hasLocalLinkage() ? !to.hasOneUse() : !to.hasComdat());
    SmallVector<BasicBlock*, 16> live = {&callee.getEntryBlock()};
    for (size_t i = 0; i < live.size(); ++i) for (Instruction& I : *live[i]) {
      Value* ptr = getLoadStorePointerOperand(&I);
      Argument* arg = ptr ? dyn_cast<Argument>(ptr->stripInBoundsConstantOffsets()) : nullptr;
      if (arg && site.doesNotCapture(arg->getArgNo()) && isa<AllocaInst>(bound(arg)) &&
          none_of(users_of(bound(arg)), lasting)) continue;  // Becomes a register.
      if (isa<ReturnInst>(I) && site.hasOneUse() && isa<ICmpInst, BranchInst>(site.user_back()) &&
          isa<PHINode, CmpInst, ZExtInst>(I.getOperand(0))) total -= 8;  // The test threads in.
      bool imm = isa<CastInst, BinaryOperator>(I) && all_of(I.operands(), known);  // An immediate.
      total += (subst[&I] = fold(I)) ? 0 : imm ? 4 * count_if(I.users(), is_call) : bytes(I);
      if (I.isTerminator()) for (BasicBlock* next : successors(live[i]))
        if ((!subst[&I] || next == subst[&I]) && !is_contained(live, next)) live.push_back(next);
    }
    return total - bytes(site); };
  if (is_local && uses == 1) return stock_inlines || callee.size() < 527;  // Noreturn calls too.
  if (callee.isDeclarationForLinker() && !(stock_inlines && cost < 5)) return false;  // An import.
  double budget = drops ? odds * (41 + frame(callee)) : INT_MIN;  // Dropping the body pays
  for (Instruction& inst : instructions(callee)) budget += odds * bytes(inst);  // for all uses.
  for (CallBase* site : sites) if (budget >= 0) budget -= std::max(0, growth(*site));
  return budget >= 0 || growth(call) <= (callee.isDeclarationForLinker() ? 7 + 120 / uses : 0);
  // EVOLVE-BLOCK-END
}
