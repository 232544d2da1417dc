# The library: the host code, and each model's kernels compiled for every target and precision.

# What the library links, as files and names.
set(EMFIT_DEPENDENCIES
  ${EMFIT_LAPACKE} ${EMFIT_CBLAS} ${OpenMP_C_LIBRARIES} ${EMFIT_VECTOR_MATH} ${CMAKE_DL_LIBS} m)

# What is installed loads the libraries that it was built with, wherever they lie.
foreach(library ${EMFIT_DEPENDENCIES})
  get_filename_component(folder ${library} DIRECTORY)
  if(library MATCHES "\\.so" AND NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
    list(APPEND CMAKE_INSTALL_RPATH ${folder})
  endif()
endforeach()

set(model_list ${PROJECT_SOURCE_DIR}/kernels/models/list.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${model_list})
file(READ ${model_list} model_list_text)
string(REGEX MATCHALL " MODEL\\([a-z_]+, [0-9]+" entries "${model_list_text}")
foreach(entry ${entries})
  string(REGEX MATCH "([a-z_]+), ([0-9]+)" entry "${entry}")
  list(APPEND EMFIT_MODELS ${CMAKE_MATCH_1})
  set(precisions_${CMAKE_MATCH_1} 64 ${CMAKE_MATCH_2})
  list(REMOVE_DUPLICATES precisions_${CMAKE_MATCH_1})
  string(APPEND simulators "#include \"kernels/models/${CMAKE_MATCH_1}/simulate.h\"\n")
endforeach()
file(CONFIGURE OUTPUT generated/all_simulators.h CONTENT "${simulators}")

# The settings of everything that is compiled from kernels/ or the library's part of host/.
add_library(emfit_internal INTERFACE)
target_include_directories(emfit_internal INTERFACE
  ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(emfit_internal INTERFACE $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>)
target_compile_options(emfit_internal INTERFACE
  "$<$<COMPILE_LANGUAGE:C,CXX>:-fvisibility=hidden;-fno-math-errno;-fno-plt>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fvisibility=hidden>")
target_link_libraries(emfit_internal INTERFACE emfit_warnings)

# Compiles `source` for each model and precision, and appends the objects to the list `objects`.
# The kernels are named emfit_MODEL_SET_PRECISION.
function(emfit_add_kernels objects)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TARGET;SET;SOURCE" "OPTIONS;LIBRARIES")
  foreach(model ${EMFIT_MODELS})
    foreach(precision ${precisions_${model}})
      set(target emfit_${model}_${arg_TARGET}_${precision})
      add_library(${target} OBJECT ${PROJECT_SOURCE_DIR}/${arg_SOURCE})
      target_compile_definitions(${target} PRIVATE
        EMFIT_MODEL=${model} EMFIT_PRECISION=${precision}
        EMFIT_KERNELS=emfit_${model}_${arg_SET}_${precision})
      target_compile_options(${target} PRIVATE ${arg_OPTIONS})
      target_link_libraries(${target} PRIVATE emfit_internal ${arg_LIBRARIES})
      list(APPEND ${objects} $<TARGET_OBJECTS:${target}>)
    endforeach()
  endforeach()
  set(${objects} ${${objects}} PARENT_SCOPE)
endfunction()

function(emfit_add_library name kind)
  add_library(${name} ${kind} ${EMFIT_COMMON_OBJECTS} ${ARGN})
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${name} PRIVATE "$<BUILD_INTERFACE:${EMFIT_DEPENDENCIES}>")
endfunction()

list(TRANSFORM EMFIT_MODELS REPLACE ".+" "kernels/models/\\0/*.c" OUTPUT_VARIABLE patterns)
file(GLOB descriptions CONFIGURE_DEPENDS ${patterns})
add_library(emfit_host OBJECT
  ${descriptions} kernels/mixtures/describe.c kernels/cpu/simulate.c
  host/core/bindings.c host/core/columns.c host/core/context.c host/core/devices.c host/core/fit.c
  host/core/held.c host/core/models.c host/core/option_table.c host/core/options.c
  host/core/outcomes.c host/core/plan.c host/core/resolve.c host/core/shapes.c
  host/core/simulate.c host/core/start_draws.c host/core/start_text.c host/core/truth.c
  host/core/errors.c host/core/setup.c host/core/words.c
  host/core/entry.c host/core/marks.c host/core/overlaps.c host/backends/mode.c host/backends/threads.c
  host/core/candidates.c host/analysis/chunks.c host/analysis/fit.c host/analysis/predict.c
  host/analysis/whole_job.c
  host/analysis/padding.c host/analysis/selection.c host/core/reports.c
  host/analysis/bootstrap.c host/analysis/bootstrap_intervals.c host/analysis/bootstrap_originals.c
  host/analysis/bootstrap_ratio.c host/analysis/bootstrap_rounds.c
  host/analysis/matching.c host/analysis/points.c host/analysis/replicates.c
  host/analysis/best_split.c host/analysis/rate.c host/analysis/spectra.c
  host/analysis/study.c host/analysis/summary.c host/analysis/adding.c host/analysis/batches.c
  host/analysis/replicate_rows.c host/analysis/study_tally.c host/analysis/tally_state.c
  host/analysis/sweep.c host/analysis/table.c host/analysis/tally.c
  host/backends/batch.c host/backends/cpu.c host/backends/instruction_sets.c host/backends/slots.c
  host/backends/cpu_panels.c host/backends/panels.c host/backends/staging.c)
target_include_directories(emfit_host SYSTEM PRIVATE ${EMFIT_CBLAS_HEADERS} ${EMFIT_LAPACKE_HEADERS})
target_link_libraries(emfit_host PRIVATE emfit_internal OpenMP::OpenMP_C)

# The kernels' long loops are vectors already. The rest are a few steps long, and slower for being
# vectorised or turned into calls.
set(kernel_flags -ffp-contract=fast -fno-tree-vectorize
  $<$<C_COMPILER_ID:GNU>:-fno-tree-loop-distribute-patterns>)
set(EMFIT_COMMON_OBJECTS $<TARGET_OBJECTS:emfit_host>)
foreach(set ${instruction_sets})
  # Instrumenting a kernel is slow. Fuzzers need none of them, and the tests only the best set.
  list(GET instruction_sets 0 best)
  if(EMFIT_FUZZ OR (EMFIT_SANITIZE AND EMFIT_TESTS AND NOT set STREQUAL best))
    list(APPEND flags_${set} -fno-sanitize=all -O0)
  endif()
  emfit_add_kernels(EMFIT_COMMON_OBJECTS TARGET ${set} SET ${set} SOURCE kernels/cpu/entry.c
    OPTIONS ${flags_${set}} ${kernel_flags})
endforeach()

set(EMFIT_CUDA_HOST_SOURCES cuda.c cuda_devices.c cuda_driver.c cuda_gemm.c cuda_memory.c
  cuda_simulate.c cuda_spread.c cuda_transfers.c cuda_workspace.c)
list(TRANSFORM EMFIT_CUDA_HOST_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/host/backends/)

if(EMFIT_CUDA)
  # The kernels need compute capability 8.0. CMake's own default is older, as a parent's may be.
  list(FILTER CMAKE_CUDA_ARCHITECTURES EXCLUDE REGEX "^[3-7][0-9]($|-)")
  if(NOT CMAKE_CUDA_ARCHITECTURES)
    # One PTX serves both cards. The machine code is the same, and nvcc's front end runs only once.
    set(CMAKE_CUDA_ARCHITECTURES OFF)
    target_compile_options(emfit_internal INTERFACE
      "$<$<COMPILE_LANGUAGE:CUDA>:-arch=compute_80;-code=sm_80$<COMMA>sm_90$<COMMA>compute_80>")
  endif()
  # nvcc's stubs for <<<...>>>, which are never called, would otherwise need the C++ runtime.
  target_compile_options(emfit_internal INTERFACE
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fno-exceptions;-Xcompiler=-fno-threadsafe-statics>")
  add_library(emfit_cuda_host OBJECT ${EMFIT_CUDA_HOST_SOURCES} kernels/cuda/simulate.cu
    kernels/cuda/store.cu)
  # The static runtime looks for the driver only when it is first called.
  set(cuda_runtime CUDA::cudart_static)
  get_target_property(cuda_runtime_file ${cuda_runtime} IMPORTED_LOCATION)
  list(PREPEND EMFIT_DEPENDENCIES ${cuda_runtime_file} rt)
  emfit_add_kernels(cuda_objects TARGET cuda SET cuda SOURCE kernels/cuda/entry.cu
    OPTIONS -Xptxas=-warn-spills,-warn-lmem-usage)
else()
  add_library(emfit_cuda_host OBJECT host/backends/cuda_absent.c)
endif()
target_link_libraries(emfit_cuda_host PRIVATE emfit_internal ${cuda_runtime})

foreach(kind STATIC SHARED)
  string(TOLOWER emfit_${kind} target)
  emfit_add_library(${target} ${kind} $<TARGET_OBJECTS:emfit_cuda_host> ${cuda_objects})
endforeach()
set_target_properties(emfit_static PROPERTIES OUTPUT_NAME emfit EXPORT_NAME static)
# Before 1.0, a new minor version may change the interface.
set_target_properties(emfit_shared PROPERTIES OUTPUT_NAME emfit EXPORT_NAME emfit
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map)
set_target_properties(emfit_shared PROPERTIES LINKER_LANGUAGE C)
target_link_options(emfit_shared PRIVATE LINKER:--as-needed
  LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
add_library(emfit::emfit ALIAS emfit_shared)
add_library(emfit::static ALIAS emfit_static)

# The same CUDA sources, unchanged, on the test double.
function(emfit_add_library_on_cudasim)
  set(folder ${PROJECT_SOURCE_DIR}/kernels/cuda)
  set_source_files_properties(${folder}/entry.cu ${folder}/simulate.cu ${folder}/store.cu
    PROPERTIES LANGUAGE CXX COMPILE_OPTIONS -xc++)
  emfit_add_kernels(sim_objects TARGET cudasim SET cuda SOURCE kernels/cuda/entry.cu
    LIBRARIES cuda_sim_access_check)
  add_library(emfit_cudasim_host OBJECT ${EMFIT_CUDA_HOST_SOURCES} ${folder}/simulate.cu
    ${folder}/store.cu)
  target_link_libraries(emfit_cudasim_host PRIVATE emfit_internal cuda_sim)
  list(REMOVE_ITEM EMFIT_DEPENDENCIES "${cuda_runtime_file}")
  emfit_add_library(emfit_on_cudasim STATIC $<TARGET_OBJECTS:emfit_cudasim_host> ${sim_objects})
  target_link_libraries(emfit_on_cudasim PUBLIC cuda_sim)
endfunction()
