cmake_minimum_required(VERSION 3.18)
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
add_library(rillet_core OBJECT ${CORE_SOURCES})
Python_add_library(core MODULE WITH_SOABI ${CMAKE_CURRENT_BINARY_DIR}/core.c)
target_include_directories(rillet_core PUBLIC core/include)
target_include_directories(core PRIVATE ${BINDING_FOLDER} core/src)
target_link_libraries(core PRIVATE rillet_core)
set_target_properties(rillet_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
set_target_properties(rillet_core core PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF
                                                  C_VISIBILITY_PRESET hidden)

if(MSVC)
  target_compile_options(rillet_core PRIVATE /fp:precise)
else()
  target_compile_options(rillet_core PUBLIC -ffp-contract=off -fno-trapping-math)
endif()

# The core is many small files whose functions must inline across them.
include(CheckIPOSupported)
check_ipo_supported(RESULT LINK_TIME_OPTIMISATION)
set_target_properties(rillet_core core PROPERTIES INTERPROCEDURAL_OPTIMIZATION
                                                  ${LINK_TIME_OPTIMISATION})

install(TARGETS core DESTINATION rillet/_native)

# Firmware is built from the very sources that the extension was.
install(DIRECTORY core/include core/src DESTINATION rillet/_native/sources)
install(FILES LICENSE DESTINATION rillet/_native/sources)
