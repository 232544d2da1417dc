/* NVIDIA's shared libraries, as the dynamic loader would show them. A file that includes this gets
 * the double's when it asks for one by name. */
#ifndef CUDA_SIM_LOADER_H
#define CUDA_SIM_LOADER_H

#include <dlfcn.h>
#include <link.h>

#ifdef __cplusplus
extern "C" {
#endif

void *cuda_sim_dlopen(const char *name, int flags);
void *cuda_sim_dlsym(void *library, const char *name);
int cuda_sim_dlclose(void *library);
const char *cuda_sim_dlerror(void);
int cuda_sim_dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *user);
#define dlopen cuda_sim_dlopen
#define dlsym cuda_sim_dlsym
#define dlclose cuda_sim_dlclose
#define dlerror cuda_sim_dlerror
#define dl_iterate_phdr cuda_sim_dl_iterate_phdr

#ifdef __cplusplus
}
#endif

#endif
