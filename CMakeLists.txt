cmake_minimum_required(VERSION 3.19)
project(rillet LANGUAGES C)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)

set(BINDING_FOLDER ${CMAKE_CURRENT_SOURCE_DIR}/src/rillet/_native)
file(GLOB BINDING_SOURCES CONFIGURE_DEPENDS ${BINDING_FOLDER}/*.pyx ${BINDING_FOLDER}/*.px[di])
add_custom_command(
  OUTPUT core.c
  COMMAND Python::Interpreter -m cython -3 --module-name rillet._native.core
          ${BINDING_FOLDER}/core.pyx -o core.c
  DEPENDS ${BINDING_SOURCES}
  VERBATIM)

file(GLOB CORE_SOURCES CONFIGURE_DEPENDS core/src/*/*.c)

function(compile_like_the_core target)
  target_include_directories(${target} PRIVATE core/include core/src ${BINDING_FOLDER})
  set_target_properties(
    ${target} PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF C_VISIBILITY_PRESET hidden
                         POSITION_INDEPENDENT_CODE ON)
  if(MSVC)
    target_compile_options(${target} PRIVATE /fp:precise)
  else()
    target_compile_options(${target} PRIVATE -ffp-contract=off -fno-trapping-math)
  endif()
endfunction()

# The binding is compiled once, and linked into each module.
add_library(binding OBJECT ${CMAKE_CURRENT_BINARY_DIR}/core.c)
compile_like_the_core(binding)
target_compile_definitions(binding PRIVATE CYTHON_NO_PYINIT_EXPORT)
target_link_libraries(binding PRIVATE Python::Module)

# The core is many small files whose functions must inline across them.
include(CheckIPOSupported)
check_ipo_supported(RESULT LINK_TIME_OPTIMISATION)

# Loops over classes are too short to gain from the compiler's own vectors.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 11)
  set(TUNING -fvect-cost-model=very-cheap -finline-limit=2000 --param=inline-unit-growth=200)
  # Without AVX2, the search for neighbours does need them. Inlined, it would lose the option.
  set(IS_BASELINE "$<STREQUAL:$<TARGET_PROPERTY:NAME>,baseline_core>")
  set_property(SOURCE core/src/braid/search.c
               PROPERTY COMPILE_OPTIONS "$<${IS_BASELINE}:-fvect-cost-model=dynamic;-fno-lto>")
endif()

# The module rillet._native.<name>, with a core compiled with any further arguments as its options.
# core.py chooses among these modules.
function(add_build name)
  add_library(${name}_core OBJECT ${CORE_SOURCES})
  compile_like_the_core(${name}_core)
  target_compile_options(${name}_core PRIVATE ${TUNING} ${ARGN})

  Python_add_library(${name} MODULE WITH_SOABI ${BINDING_FOLDER}/module.c)
  compile_like_the_core(${name})
  target_link_libraries(${name} PRIVATE binding ${name}_core)
  set_target_properties(${name} ${name}_core
                        PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${LINK_TIME_OPTIMISATION})
  install(TARGETS ${name} DESTINATION rillet/_native)
endfunction()

add_build(baseline)
include(CheckCSourceCompiles)
check_c_source_compiles("int main(void) { return __builtin_cpu_supports(\"bmi2\") + __x86_64__; }"
                        CAN_CHOOSE_AVX2)
if(CAN_CHOOSE_AVX2)
  add_build(avx2 -mavx2 -mbmi -mbmi2)
  target_compile_definitions(avx2 PRIVATE RL_MODULE_AVX2)
endif()

# Firmware is built from the very sources that the extension was.
install(DIRECTORY core/include core/src DESTINATION rillet/_native/sources)
install(FILES LICENSE DESTINATION rillet/_native/sources)
