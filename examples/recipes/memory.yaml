# The memory MCP server: a graph of entities, what is known of them, and their relations. It needs Node.js.
#
#   MEMORY_FILE  where the graph is kept, as an absolute path

# What the server calls itself. `countersign import mcp` knows it by that, and draws on this recipe.
x-server: memory-server

agents:
  helper:
    tools: [create_entities, add_observations, create_relations, delete_entities, delete_observations, delete_relations, search_nodes, open_nodes, read_graph]

targets:
  memory:
    # The rules below read this release's messages. Drill again when you raise it.
    mcp:
      command: [npx, -y, "@modelcontextprotocol/server-memory@2026.8.31"]
      env: {MEMORY_FILE_PATH: "${MEMORY_FILE}"}
    timeout: 30s
    quiet: 30s
    # Do not set concurrency: each write rewrites the whole file, so two at once would lose one.
    # The server gives these errors before it saves anything.
    outcomes:
      - when: 'response.is_error && response.text.matches("^(Entity with name |(ENOENT|EACCES|EROFS):|MCP error -32602: Input validation)")'
        is: refused

# Each lookup asks whether the graph is as the write would leave it. Each write needs one approver.
# The server skips what is there already, or gone already. A write that it would partly skip has no undo.
tools:
  create_entities:
    description: Add new entities to the graph.
    summary: "Create {{ params.entities.map(e, e.name).join(', ') }}"
    labels: []
    target: memory
    params:
      type: object
      required: [entities]
      properties:
        entities:
          type: array
          minItems: 1
          items:
            type: object
            required: [name, entityType, observations]
            properties: {name: {type: string}, entityType: {type: string}, observations: {type: array, items: {type: string}}}
    object:
      call: &created {tool: open_nodes, arguments: {names: "{{ params.entities.map(e, e.name) }}"}}
      version: object.entities
    # The server would skip it, and report success.
    require: [{check: size(object.entities) == 0, message: "{{ object.entities[0].name }} exists already. Add observations to it instead."}]
    call: {tool: create_entities, arguments: {entities: "{{ params.entities }}"}}
    result: {entities: "{{ params.entities }}"}
    lookup:
      call: *created
      match: &entitiesExist params.entities.all(e, e in item.entities)
    confirm: {call: *created, check: *entitiesExist, message: Not all of the entities are in the graph.}
    undo:
      when: size(object.entities) == 0
      tool: delete_entities
      params: {entityNames: "{{ params.entities.map(e, e.name) }}"}

  add_observations:
    description: Add what is known to entities that exist.
    summary: "Add observations to {{ params.observations.map(o, o.entityName).join(', ') }}"
    labels: []
    target: memory
    params:
      type: object
      required: [observations]
      properties:
        observations:
          type: array
          minItems: 1
          items:
            type: object
            required: [entityName, contents]
            properties: {entityName: {type: string}, contents: &texts {type: array, minItems: 1, items: {type: string}}}
    object:
      call: &observed {tool: open_nodes, arguments: {names: "{{ params.observations.map(o, o.entityName) }}"}}
      # Whether any of them is known already.
      version: params.observations.exists(o, object.entities.exists(e, e.name == o.entityName && o.contents.exists(c, c in e.observations)))
    call: {tool: add_observations, arguments: {observations: "{{ params.observations }}"}}
    result: The observations are in the graph.
    lookup:
      call: *observed
      match: &observationsExist params.observations.all(o, item.entities.exists(e, e.name == o.entityName && o.contents.all(c, c in e.observations)))
    confirm: {call: *observed, check: *observationsExist, message: Not all of the observations are in the graph.}
    undo:
      when: version == false
      tool: delete_observations
      params: {deletions: "{{ params.observations.map(o, {'entityName': o.entityName, 'observations': o.contents}) }}"}

  create_relations:
    description: Add relations between entities, in the active voice.
    summary: "Record that {{ params.relations.map(r, [r.from, r.relationType, r.to].join(' ')).join(', ') }}"
    labels: []
    target: memory
    params: &relations
      type: object
      required: [relations]
      properties:
        relations:
          type: array
          minItems: 1
          items: {type: object, required: [from, to, relationType], properties: {from: {type: string}, to: {type: string}, relationType: {type: string}}}
    object: &related
      call: {tool: open_nodes, arguments: {names: "{{ params.relations.map(r, r.from) + params.relations.map(r, r.to) }}"}}
      version: params.relations.map(r, r in object.relations)
    call: {tool: create_relations, arguments: {relations: "{{ params.relations }}"}}
    result: The relations are in the graph.
    # open_nodes would leave out a relation whose entities do not exist.
    lookup:
      call: &graph {tool: read_graph}
      match: &relationsExist params.relations.all(r, r in item.relations)
    confirm: {call: *graph, check: *relationsExist, message: Not all of the relations are in the graph.}
    undo:
      when: params.relations.all(r, !(r in object.relations) && [r.from, r.to].all(name, object.entities.exists(e, e.name == name)))
      tool: delete_relations
      params: {relations: "{{ params.relations }}"}

  delete_entities:
    description: Delete entities, with their observations and relations.
    summary: "Delete {{ params.entityNames.join(', ') }}"
    labels: []
    target: memory
    params: {type: object, required: [entityNames], properties: {entityNames: *texts}}
    object:
      call: &deleted {tool: open_nodes, arguments: {names: "{{ params.entityNames }}"}}
      version: [object.entities, object.relations]
    show:
      Observations lost: "{{ object.entities.map(e, e.name + ': ' + e.observations.join('; ')).join('\\n') }}"
      Relations lost: "{{ object.relations.map(r, [r.from, r.relationType, r.to].join(' ')).join('\\n') }}"
    require: [{check: "params.entityNames.all(n, object.entities.exists(e, e.name == n))", message: Not all of those entities exist.}]
    call: {tool: delete_entities, arguments: {entityNames: "{{ params.entityNames }}"}}
    result: The entities are gone.
    lookup:
      call: *deleted
      match: size(item.entities) == 0
    confirm: {call: *deleted, check: size(item.entities) == 0, message: Some of the entities are still in the graph.}
    # One call cannot bring back both entities and relations.
    undo:
      when: size(object.entities) > 0 && size(object.relations) == 0
      tool: create_entities
      params: {entities: "{{ object.entities }}"}

  delete_observations:
    description: Delete some of what is known of entities.
    summary: "Delete observations of {{ params.deletions.map(d, d.entityName).join(', ') }}"
    labels: []
    target: memory
    params:
      type: object
      required: [deletions]
      properties:
        deletions:
          type: array
          minItems: 1
          items: {type: object, required: [entityName, observations], properties: {entityName: {type: string}, observations: *texts}}
    object:
      call: &forgotten {tool: open_nodes, arguments: {names: "{{ params.deletions.map(d, d.entityName) }}"}}
      # Whether all of them are known.
      version: params.deletions.all(d, object.entities.exists(e, e.name == d.entityName && d.observations.all(o, o in e.observations)))
    call: {tool: delete_observations, arguments: {deletions: "{{ params.deletions }}"}}
    result: The observations are gone.
    lookup:
      call: *forgotten
      match: &observationsGone "!params.deletions.exists(d, item.entities.exists(e, e.name == d.entityName && d.observations.exists(o, o in e.observations)))"
    confirm: {call: *forgotten, check: *observationsGone, message: Some of the observations are still in the graph.}
    undo:
      when: version == true
      tool: add_observations
      params: {observations: "{{ params.deletions.map(d, {'entityName': d.entityName, 'contents': d.observations}) }}"}

  delete_relations:
    description: Delete relations.
    summary: "Forget that {{ params.relations.map(r, [r.from, r.relationType, r.to].join(' ')).join(', ') }}"
    labels: []
    target: memory
    params: *relations
    object: *related
    call: {tool: delete_relations, arguments: {relations: "{{ params.relations }}"}}
    result: The relations are gone.
    lookup:
      call: *graph
      match: &relationsGone "!params.relations.exists(r, r in item.relations)"
    confirm: {call: *graph, check: *relationsGone, message: Some of the relations are still in the graph.}
    undo:
      when: params.relations.all(r, r in object.relations)
      tool: create_relations
      params: {relations: "{{ params.relations }}"}

  search_nodes:
    description: Find entities by a part of their name, type or observations.
    kind: read
    labels: [private]
    target: memory
    params: {type: object, required: [query], properties: {query: {type: string}}}
    call: {tool: search_nodes, arguments: {query: "{{ params.query }}"}}

  open_nodes:
    description: Read entities by name, with their relations.
    kind: read
    labels: [private]
    target: memory
    params: {type: object, required: [names], properties: {names: *texts}}
    call: {tool: open_nodes, arguments: {names: "{{ params.names }}"}}

  read_graph:
    description: Read the whole graph.
    kind: read
    labels: [private]
    target: memory
    params: {type: object}
    call: *graph
