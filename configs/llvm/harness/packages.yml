# LLVM, its helpers and the starter corpus's libraries, as solved from: clang-22 llvmdev lld
# sysroot_linux-64 libstdcxx-devel_linux-64 libgcc-devel_linux-64 valgrind mimalloc tk cereal
# cli11 doctest fmt nlohmann_json rapidjson tomlplusplus.
channels: [conda-forge]
dependencies:
  - _openmp_mutex=4.5=20_gnu
  - cereal=1.3.2=hd8ed1ab_1
  - clang-22=22.1.0=default_h99862b1_0
  - cli11=2.7.2=h54a6638_1
  - compiler-rt22=22.1.0=hb700be7_0
  - compiler-rt22_linux-64=22.1.0=hffcefe0_0
  - doctest=2.5.2=hb700be7_0
  - fmt=12.2.0=h76c4fd7_1
  - icu=78.3=py310h44b86e0_2
  - kernel-headers_linux-64=4.18.0=he073ed8_9
  - libclang-cpp22.1=22.1.0=default_h99862b1_0
  - libgcc=16.2.0=ha9f2e26_7
  - libgcc-devel_linux-64=14.4.0=hd9a9cd0_107
  - libgcc-ng=16.2.0=h69a702a_7
  - libgomp=16.2.0=he0feb66_7
  - libiconv=1.18=h0cb94f2_3
  - libllvm22=22.1.2=hf7376ad_0
  - liblzma=5.8.3=hb03c661_1
  - libstdcxx=16.2.0=h934c35e_7
  - libstdcxx-devel_linux-64=14.4.0=ha5b54cb_107
  - libstdcxx-ng=16.2.0=hdf11a46_7
  - libxml2-16=2.15.4=hf3af7cc_1
  - libxml2=2.15.4=h7df9aa5_1
  - libzlib=1.3.2=h25fd6f3_3
  - lld=22.1.2=hef48ded_0
  - llvm-tools-22=22.1.2=h3b15d91_0
  - llvm-tools=22.1.2=hb700be7_0
  - llvmdev=22.1.2=h3b15d91_0
  - mimalloc=3.4.1=h54a6638_0
  - nlohmann_json=3.12.0=h54a6638_2
  - rapidjson=1.1.0.post20250205=h54a6638_0
  - sysroot_linux-64=2.28=h4ee821c_9
  - tk=8.6.13=noxft_h1df4ec4_4
  - tomlplusplus=3.3.0=hcb278e6_0
  - tzdata=2026c=h151e31d_0
  - valgrind=3.27.1=hea31c11_0
  - zlib=1.3.2=h25fd6f3_3
  - zstd=1.5.7=hb78ec9c_7
