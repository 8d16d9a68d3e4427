"""Turns what sources report, and what the agent does, into beliefs and a current world.

A *statement* is a triple. A *belief* is the statements about one thing that came from one load, one task's effects or
one round of inference, with the time for which they are valid. The *world* is the statements that hold now. The
*background* is the facts in the agent file, which hold without a belief. A *slot* is a subject and a property.

Read `beliefs` first: its `Beliefs` class is what the rest of the engine calls. The modules, by job:

Holding beliefs
    belief              the types, and which value of a functional property wins
    belief_base         writes beliefs to the record, and finds those that support a statement
    live_index          the index by which it finds them
    world               keeps the current world in step with the beliefs
    pending_changes     the changes that goals have yet to be matched against
    sources             what the store remembers of each source

Loading, in the order in which a load passes through them
    inputs              reads files, text and graphs, and names their sources
    loading             runs the steps below, and writes the result
    source_files        recognises the file of a source after a rename, or through a link
    base_iris           keeps relative IRIs the same when files move
    report              what one load says
    blank_identity      recognises blank nodes from earlier loads, with blank_keys and blank_questions
    revision            compares a load with its source's other loads, with timeline

Sources that have not yet seen the agent's work (a mistake here can pay an invoice twice)
    stale_reports       a repeated statement that the agent has replaced, such as "unpaid"
    stale_amounts       a reported number that lacks the agent's changes, such as a balance
    amount_effects      finds those changes in the recorded effects
    amount_changes      stores them
    source_claims       tells whether a source's other statements show one

Reasoning
    inference/          keeps the consequences of rules and axioms up to date
    consistency         finds contradictions, for `bdi validate`
    owl_rl              applies all of OWL 2 RL, on request

Earlier times
    past                the world at a time
    past_record         the record at a time
    past_definitions    the agent file at a time
    horizon             the time before which history has been pruned

Finding what is relevant to a decision
    hub_index           indexes the links that many things share, and the words of each thing
    profile             says what is usual among the things that share a link, and who is not
    support_lookup      finds a statement's beliefs without reading a huge belief whole

For commands
    naming              resolves a name that a user typed
    given_forms         gives literals in answers the form that their source wrote
    exporting           chooses the statements for `bdi export`
    own_files           refuses to overwrite a file that the agent needs
"""
