cmake_minimum_required(VERSION 3.20)
project(dragoman LANGUAGES CXX)

option(DRAGOMAN_TESTS "Build the engine's own tests instead of the Python module" OFF)
option(DRAGOMAN_EMULATE "Emulate the AVX-512 and VNNI kernels with SIMDe, to test them anywhere" OFF)
set(DRAGOMAN_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
include_directories(cpp)
# Kernels say where they want a fused multiply-add, so that results do not depend on the compiler.
add_compile_options(-ffp-contract=off -fno-math-errno)
if(DRAGOMAN_SANITIZE)
  add_compile_options(-g -fsanitize=${DRAGOMAN_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${DRAGOMAN_SANITIZE})
endif()

find_package(Threads REQUIRED)
add_library(engine STATIC
  cpp/decoding.cpp cpp/forward.cpp cpp/matrix.cpp cpp/model.cpp cpp/pool.cpp cpp/predict.cpp
  cpp/guide.cpp cpp/products.cpp cpp/search.cpp cpp/shortlist.cpp cpp/timestamps.cpp
  cpp/packed_head.cpp cpp/workspace.cpp
  cpp/decoder_only/decoding.cpp cpp/decoder_only/mixing.cpp cpp/decoder_only/model.cpp
  cpp/kernels/dispatch.cpp cpp/kernels/portable.cpp)
target_compile_options(engine PRIVATE -Wall -Wextra)
target_link_libraries(engine PUBLIC Threads::Threads)

function(add_kernel name source)
  add_library(${name} OBJECT cpp/kernels/${source})
  target_compile_options(${name} PRIVATE ${ARGN})
  target_sources(engine PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_definitions(engine PUBLIC DRAGOMAN_X86)
  target_compile_options(engine PRIVATE -mpopcnt)  # NumPy needs it too.
  set(avx2 -mavx2 -mfma -mf16c)
  if(DRAGOMAN_EMULATE)
    target_compile_definitions(engine PUBLIC DRAGOMAN_EMULATE)
    foreach(flags avx_vnni avx512 avx512_vnni)
      set(${flags} -DDRAGOMAN_EMULATE -O1 -Wno-psabi)
    endforeach()
  else()
    set(avx_vnni -mavxvnni)
    set(avx512 -mavx512bw -mpopcnt -mprefer-vector-width=512)
    set(avx512_vnni ${avx512} -mavx512vnni)
  endif()
  add_kernel(avx2 avx2.cpp ${avx2})
  add_kernel(avx_vnni avx2.cpp ${avx2} ${avx_vnni} -DDRAGOMAN_VNNI)
  add_kernel(avx512 avx512.cpp ${avx2} ${avx512})
  add_kernel(avx512_vnni avx512.cpp ${avx2} ${avx512_vnni} -DDRAGOMAN_VNNI)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  target_compile_definitions(engine PUBLIC DRAGOMAN_ARM)
  add_kernel(neon neon.cpp -march=armv8.2-a+dotprod)
endif()

if(DRAGOMAN_TESTS)
  add_executable(engine_test
    cpp/tests/main.cpp cpp/tests/kernels_test.cpp cpp/tests/decoding_test.cpp
    cpp/tests/packed_head_test.cpp
    cpp/tests/decoder_only_kernels_test.cpp cpp/tests/decoder_only_test.cpp)
  target_link_libraries(engine_test PRIVATE engine)
else()
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(nanobind CONFIG REQUIRED)
  nanobind_add_module(_engine NB_STATIC NOSTRIP cpp/bindings.cpp cpp/decoder_only/bindings.cpp)
  target_link_libraries(_engine PRIVATE engine)
  install(TARGETS _engine LIBRARY DESTINATION dragoman/backends)
endif()
