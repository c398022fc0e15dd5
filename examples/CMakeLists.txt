foreach(example ring jacobi moe collectives actors)
  weft_add_program(${example} ${example}.cu)
endforeach()
