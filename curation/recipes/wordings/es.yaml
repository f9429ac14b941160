# The wording of native questions in Spanish. It is model-written. The keys are those of `../kmmau.yaml`.
questions:
  gender: ["¿Cuál es el género de la persona que habla?"]
  age: ["¿A qué grupo de edad pertenece la persona que habla?"]
  dialect: ["¿Qué acento o dialecto tiene la persona que habla?"]
  number_of_speakers: ["¿Cuántas personas distintas hablan en esta grabación?"]
  same_speaker: ["Se oyen dos intervenciones. ¿Son de la misma persona o de personas distintas?"]
  first_word: ["¿Cuál de estas palabras se dice primero?"]
  last_word: ["¿Cuál de estas palabras se dice en último lugar?"]
  first_word_of_speaker:
    - Los hablantes se numeran por orden de aparición. ¿Cuál de estas palabras dice primero el hablante {n}?
  last_word_of_speaker:
    - Los hablantes se numeran por orden de aparición. ¿Cuál de estas palabras dice al final el hablante {n}?
  word_frequency_counting: ["¿Cuántas veces se dice la palabra «{word}»?"]
  who_said: ["Los hablantes se numeran por orden de aparición. ¿Quién dice la palabra «{word}»?"]
  speaker_counting: ["Varias personas hablan por turnos. ¿Cuántas personas distintas hablan?"]
  turn_counting: ["¿Cuántos turnos tiene en total quien habla primero? Un turno termina cuando habla otra persona."]
  speaker_order: ["Los hablantes se numeran por orden de aparición. ¿En qué orden intervienen?"]
  emotion: ["¿Qué emoción muestra la persona que habla?"]
  sound_event: ["¿Qué sonido se oye?"]
  any_label: ["Escucha la grabación y elige lo que corresponde a «{name}»."]
labels:
  speaker: hablante {n}
  female: mujer
  male: hombre
  under_20: 19 años o menos
  20_to_39: de 20 a 39 años
  40_to_59: de 40 a 59 años
  over_59: 60 años o más
  child: infancia
  teenager: adolescencia
  young_adult: juventud
  middle_aged: mediana edad
  adult: edad adulta
  senior: vejez
  happy: alegría
  sad: tristeza
  angry: enfado
  afraid: miedo
  surprised: sorpresa
  disgusted: asco
  neutral: neutra
  same: la misma persona
  different: personas distintas
# Function words, and words that sound like another.
avoid_words: [porque, cuando, donde, desde, hasta, entre, sobre, estos, estas, aquel, también, aunque, hecho, vaya,
              valla, halla, tuvo, bienes, vienes, abría, habría, casar, cazar, cocer, coser, cierra, sierra]
