# Chooses the builds of the CPU kernels. Sets `instruction_sets`, best first, and their `flags_SET`.

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(vector_sets avx512 avx2)
  set(flags_avx512 -mavx512f -mavx512dq -mavx512vl -mfma)
  set(flags_avx2 -mavx2 -mfma)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(vector_sets neon)
  set(flags_baseline -DEMFIT_BASELINE)
else()
  set(vector_sets "")
endif()

# Those of `vector_sets` that this machine runs.
function(emfit_find_runnable_sets result)
  include(CheckCSourceRuns)
  set(runnable "")
  foreach(set ${vector_sets})
    list(TRANSFORM flags_${set} REPLACE "^-m(.+)" " && __builtin_cpu_supports(\"\\1\")"
      OUTPUT_VARIABLE features)
    string(JOIN "" supported 1 ${features})
    check_c_source_runs("int main(void) { return !(${supported}); }" EMFIT_RUNS_${set})
    if(EMFIT_RUNS_${set})
      list(APPEND runnable ${set})
    endif()
  endforeach()
  set(${result} "${runnable}" PARENT_SCOPE)
endfunction()

string(REPLACE "," ";" wanted_sets "${EMFIT_INSTRUCTION_SETS}")
if(wanted_sets STREQUAL "all")
  set(wanted_sets ${vector_sets})
elseif(wanted_sets STREQUAL "runnable")
  emfit_find_runnable_sets(wanted_sets)
elseif(wanted_sets STREQUAL "native")
  emfit_find_runnable_sets(runnable)
  list(POP_FRONT runnable wanted_sets)
endif()

set(instruction_sets "")
foreach(set ${vector_sets})
  if(set IN_LIST wanted_sets)
    list(APPEND instruction_sets ${set})
  endif()
endforeach()
list(TRANSFORM instruction_sets REPLACE ".+" "EMFIT_HAS_\\0" OUTPUT_VARIABLE set_definitions)
string(TOUPPER "${set_definitions}" set_definitions)
set_source_files_properties(host/backends/instruction_sets.c PROPERTIES
  COMPILE_DEFINITIONS "${set_definitions}")

# Always built, so that the library runs on every processor.
list(APPEND instruction_sets baseline)
list(REMOVE_ITEM wanted_sets ${instruction_sets})
if(wanted_sets)
  message(FATAL_ERROR "EMFIT_INSTRUCTION_SETS has \"${wanted_sets}\". On this processor type it is "
    "all, runnable, native, or a list from: baseline;${vector_sets}")
endif()
