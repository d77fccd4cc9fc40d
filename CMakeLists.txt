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
# add_kernels reads the names that they define.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${CORE_SOURCES})
Python_add_library(core MODULE WITH_SOABI ${CMAKE_CURRENT_BINARY_DIR}/core.c)

# The core is many small files whose functions must inline across them.
include(CheckIPOSupported)
check_ipo_supported(RESULT LINK_TIME_OPTIMISATION)

function(compile_like_the_core target)
  target_include_directories(${target} PRIVATE core/include core/src ${BINDING_FOLDER})
  set_target_properties(
    ${target}
    PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF C_VISIBILITY_PRESET hidden
               POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION ${LINK_TIME_OPTIMISATION})
  if(MSVC)
    target_compile_options(${target} PRIVATE /fp:precise)
  else()
    target_compile_options(${target} PRIVATE -ffp-contract=off -fno-trapping-math)
  endif()
endfunction()

# A copy of the whole core. In all but the baseline, symbols end in the copy's name.
function(add_kernels name)
  set(renaming "#define RL_KERNELS ${name}_kernels\n")
  if(NOT name STREQUAL "baseline")
    set(renamed ${CORE_SOURCES})
  endif()
  foreach(source ${renamed})
    file(READ ${source} code)
    string(REGEX MATCHALL "\n[a-z][a-z0-9_ *]* [*]?(rl|rillet)_[a-z0-9_]+ ?[[(=]" heads "${code}")
    string(REGEX REPLACE "\n[a-z0-9_ *]*[ *]([a-z0-9_]+) ?[[(=];?" "#define \\1 \\1_${name}\n" lines
                         "${heads}")
    string(APPEND renaming "${lines}")
  endforeach()
  set(header ${CMAKE_CURRENT_BINARY_DIR}/${name}_symbols.h)
  file(CONFIGURE OUTPUT ${header} CONTENT "${renaming}")
  add_library(${name} OBJECT ${CORE_SOURCES} ${BINDING_FOLDER}/kernels.c)
  compile_like_the_core(${name})
  target_compile_options(${name} PRIVATE "$<IF:$<BOOL:${MSVC}>,/FI,-include>${header}" ${ARGN})
  target_link_libraries(core PRIVATE ${name})
endfunction()

# Loops over classes are too short to gain from the compiler's own vectors.
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 11)
  set(TUNING -fvect-cost-model=very-cheap -finline-limit=2000 --param=inline-unit-growth=200)
  # Without AVX2, the search for neighbours does need them. Inlined, it would lose the option.
  set(IS_BASELINE "$<STREQUAL:$<TARGET_PROPERTY:NAME>,baseline>")
  set_property(SOURCE core/src/braid/search.c
               PROPERTY COMPILE_OPTIONS "$<${IS_BASELINE}:-fvect-cost-model=dynamic;-fno-lto>")
endif()

compile_like_the_core(core)
add_kernels(portable -DRL_PORTABLE)
add_kernels(baseline ${TUNING})
include(CheckCSourceCompiles)
check_c_source_compiles("int main(void) { return __builtin_cpu_supports(\"bmi2\") + __x86_64__; }"
                        CAN_CHOOSE_AVX2)
if(CAN_CHOOSE_AVX2)
  add_kernels(avx2 -mavx2 -mbmi -mbmi2 ${TUNING})
  target_compile_definitions(core PRIVATE RL_WITH_AVX2)
endif()

install(TARGETS core DESTINATION rillet/_native)

# Firmware is built from the very sources that the extension was.
install(DIRECTORY core/include core/src DESTINATION rillet/_native/sources)
install(FILES LICENSE DESTINATION rillet/_native/sources)
