"""Twenty more trades, each with a crowded world in which one belief should change a choice. All are model-labelled."""

from benchmarks.needles.builder import ADDRESS, FIRM, PERSON, Builder, World, build, day, days


def aircraft_maintenance(w: Builder) -> World:
    w.goal(
        "CertifyTask",
        "Certify a finished task if it was done to the manual with tools that were in calibration. "
        "Otherwise have it done again.",
        Certify="Sign the release to service",
        Redo="Have the task done again",
    )
    fleet = w.many("Aircraft", 18, tail="G-{EZ/LG/RJ}{A/B/C/D}{K/M/P/T}", model=":A320|:ATR72", cycles=(4000, 38000))
    mechanics = w.many("Mechanic", 30, label=PERSON, licence=":B1|:B2|:CatA")
    tools = w.many(
        "Tool",
        180,
        label="{Torque wrench/Pressure gauge/Tensiometer/Multimeter/Micrometer} T###",
        store=":Hangar1|:Hangar2|:LineVan",
        calibrationDue=days(10, 360),
    )
    cards = w.many(
        "TaskCard",
        380,
        aircraft=fleet,
        mechanic=mechanics,
        title="{Replace/Inspect/Adjust} {main wheel/brake unit/flap actuator/cargo door latch}",
        manualRef="AMM ##-##-##",
        finished=days(-150, -30),
        state=":Certified",
    )
    w.many("ToolIssue", 750, card=cards, tool=tools, counter=":Main|:Night", minutes=(15, 400))
    card = w.subject("TaskCard", state=":Finished", title="Replace main wheel", finished=day(0))
    w.some("ToolIssue", 5, card=card)
    w.many(
        "Handover",
        240,
        about=cards + tools,
        author=mechanics,
        shift=":Early|:Late|:Night",
        text="Manual revision ## {checked/printed}.|All tools counted back in.|Calibration sticker {cleaned/reglued}.|"
        "{Panels/Cowls} closed, steps moved to bay #.",
    )
    w.some("Handover", 3, about=card)
    needle = w.one("Tool", label="Torque wrench T418", calibrationDue=day(-19))
    w.one("ToolIssue", card=card, tool=needle)
    return w.world(needle, "date", 2, str(day(-19)))


def pharmacy(w: Builder) -> World:
    w.goal(
        "CheckPrescription",
        "Dispense as written unless it could harm this patient. If it could, query it with the prescriber.",
        Dispense="Label and hand out",
        Query="Query with the prescriber",
    )
    doctors = w.many("Prescriber", 22, label=PERSON, practice="{Riverside/Hilltop/Abbey} Surgery")
    patients = w.many("Patient", 260, label=PERSON, address=ADDRESS, born=days(-31000, -7000), exempt=[True, False])
    w.many(
        "Supply",
        1000,
        patient=patients,
        medicine=":Levothyroxine|:Cetirizine|:Emollient|:FolicAcid|:Hypromellose|:VitaminD|:Lactulose",
        daysSupplied=[28, 56],
        collected=days(-365, -1),
    )
    w.many(
        "Prescription",
        350,
        patient=patients,
        prescriber=doctors,
        medicine=":Amoxicillin|:Doxycycline|:Trimethoprim|:Nitrofurantoin",
        courseDays=[7, 5, 3],
        issued=days(-365, -20),
        status=":HandedOut",
    )
    patient = w.one("Patient", born=day(-24500))
    w.some("Supply", 14, patient=patient)
    w.subject("Prescription", status=":Received", patient=patient, medicine=":Trimethoprim", issued=day(0))
    w.notes(
        "CounterNote patient text",
        280,
        patients,
        [patient],
        "Patient likes {a text/a call} when it is ready.",
        "Query about {the charge/opening hours}, answered.",
        "Dispense in {plain-top bottles/original packs}.",
        "Written directions in large print.",
        "Reassured that the new box colour does no harm.",
    )
    needle = w.one("Supply", patient=patient, medicine=":Methotrexate", daysSupplied=28, collected=day(-11))
    return w.world(needle, "record", 2, "Methotrexate")


def hotel(w: Builder) -> World:
    w.goal(
        "AllocateRoom",
        "Keep the room that the system picked unless it would be unsuitable for the party. Then move them.",
        Keep="Keep the room",
        Move="Move them to another room",
    )
    rooms = w.many(
        "Room", 90, number="{1/2/3}##", bed=":Double|:Twin|:King", reachedBy=":Lift|:Lift|:Stairs", view=":Garden|:Sea"
    )
    guests = w.many("Guest", 420, label=PERSON, tier="|:Silver|:Gold", country=":GB|:DE|:US|:FR")
    stays = w.many(
        "Reservation",
        600,
        guest=guests,
        room=rooms,
        arrives=days(-400, -8),
        nights=(1, 7),
        adults=[2, 1],
        rate=(85.0, 260.0),
        status=":CheckedOut|:CheckedOut|:Cancelled",
    )
    w.many("Charge", 500, reservation=stays, outlet=":Bar|:Restaurant|:Spa|:Parking", amount=(4.0, 140.0))
    guest, room = w.one("Guest"), w.one("Room", number="311", reachedBy=":Stairs")
    stay = w.subject("Reservation", status=":AutoAssigned", guest=guest, room=room, arrives=day(1), adults=2)
    w.notes(
        "Correspondence concerning text",
        340,
        guests + stays,
        [guest, stay],
        "Asked whether the room has {a kettle/a safe/a hairdryer}.",
        "Table for a party of # at {seven/eight}.",
        "{Tuesday/Noon} is unsuitable for the massage, move it later.",
        "Would like to be picked up from the station.",
        "Invoice should show the company name.",
    )
    needle = w.one(
        "Correspondence",
        concerning=guest,
        date=day(-34),
        text="Is there a socket by the bed? My wife has to charge her wheelchair overnight.",
    )
    return w.world(needle, "note", 2, "wheelchair")


def museum(w: Builder) -> World:
    w.goal(
        "InstallObject",
        "Install an object in its planned place if conditions there are safe for it. Otherwise leave it in the store.",
        Install="Install as planned",
        Store="Leave it in the store",
    )
    galleries = w.many("Gallery", 22, label="Room ##", wing=":East|:West|:Courtyard", floor=(0, 2))
    loggers = w.many("Logger", 66, gallery=galleries, serial="HW-#####", battery=(40, 100))
    objects = w.many(
        "Object",
        380,
        accession="19##.###",
        medium=":OilOnCanvas|:Ceramic|:Bronze|:Textile|:Watercolour",
        insuredFor=(2000, 400000),
    )
    w.many("Reading", 900, logger=loggers, humidity=(46.0, 54.0), celsius=(18.5, 21.5), taken=days(-14, -1))
    w.many("Placement", 240, object=objects, gallery=galleries, on=days(-900, -5), status=":OnShow|:Returned")
    gallery = galleries[9]
    logger = w.one("Logger", gallery=gallery)
    w.some("Reading", 12, logger=logger)
    work = w.one("Object", medium=":Watercolour")
    w.subject("Placement", status=":Planned", object=work, gallery=gallery, on=day(0))
    w.notes(
        "RegistrarNote about text",
        260,
        objects + galleries,
        [work, gallery],
        "Lender's conditions {filed/countersigned}.",
        "Install needs {two technicians/the tall ladder}.",
        "Spare keys are in the safe.",
        "Caption {reprinted/moved} for the {tour/rehang}.",
    )
    return w.world(w.one("Reading", logger=logger, humidity=83.65, taken=day(0)), "number", 3, "83.65", new=True)


def lettings(w: Builder) -> World:
    w.goal(
        "ConfirmMoveIn",
        "Confirm a move-in if the home can lawfully be let on that day. Otherwise put it back until it can.",
        Confirm="Confirm the key handover",
        Delay="Put the move-in back",
    )
    landlords = w.many("Landlord", 110, label=PERSON, service=":FullyManaged|:RentOnly")
    homes = w.many("Dwelling", 230, address=ADDRESS, landlord=landlords, bedrooms=(1, 5), heating=":Gas")
    w.many("Certificate", 0, covers=":GasSafety", issuer=FIRM, validUntil=days(45, 360))
    for dwelling in homes:
        for covers in (":GasSafety", ":Wiring", ":EnergyRating"):
            w.one("Certificate", dwelling=dwelling, covers=covers)
    w.many(
        "Tenancy",
        330,
        dwelling=homes,
        tenant=PERSON,
        rent=(650, 2100),
        deposit=":Protected",
        starts=days(-1800, -20),
        status=":Ended|:Running",
    )
    home = w.one("Dwelling")
    for covers in (":Wiring", ":EnergyRating"):
        w.one("Certificate", dwelling=home, covers=covers)
    needle = w.one("Certificate", dwelling=home, covers=":GasSafety", validUntil=day(2))
    tenancy = w.subject("Tenancy", status=":Signed", dwelling=home, starts=day(5))
    w.notes(
        "FileNote about text",
        320,
        homes + landlords,
        [home, tenancy],
        "Please confirm the {bin day/parking permit}.",
        "Move-in pack and # keys in the office.",
        "Neighbour let the {cleaner/meter reader} in.",
        "{Curtains/Shelves} put back after painting.",
    )
    return w.world(needle, "date", 2, str(day(2)))


def funeral_home(w: Builder) -> World:
    w.goal(
        "ConfirmCremation",
        "Confirm the crematorium slot unless something stands in the way. If so, ring the family to rearrange.",
        Confirm="Confirm the slot",
        Rearrange="Ring the family to rearrange",
    )
    arrangers = w.many("Arranger", 9, label=PERSON, branch=":HighStreet|:Northgate")
    w.many("Deceased", 0, label=PERSON, age=(58, 99), died=days(-600, -30), placeOfDeath=":Hospital|:Home|:Hospice")
    funerals = w.many(
        "Funeral",
        0,
        arranger=arrangers,
        chapel=":West|:Woodland",
        coffin=":Oak|:Veneer|:Wicker",
        limousines=(0, 3),
        status=":Held",
    )
    w.many("Form", 0, reference="F-######", standing=":Accepted|:Accepted|:Archived")
    papers = (":MedicalCause", ":Application", ":AshesInstruction")
    for _ in range(240):
        person = w.one("Deceased")
        w.one("Funeral", deceased=person)
        for paper in papers:
            w.one("Form", deceased=person, paper=paper)
    person = w.one("Deceased", died=day(-9), placeOfDeath=":Hospital")
    for paper in papers[1:]:
        w.one("Form", deceased=person, paper=paper, standing=":Accepted")
    needle = w.one("Form", deceased=person, paper=papers[0], standing=":ReferredToCoroner")
    funeral = w.subject("Funeral", status=":Provisional", deceased=person, date=day(3))
    w.many("Disbursement", 380, funeral=funerals, item=":Flowers|:Celebrant|:Notice|:Catering", amount=(40.0, 480.0))
    w.notes(
        "ArrangementNote funeral text",
        300,
        funerals,
        [funeral],
        "Family to confirm the {music/reading/photograph}.",
        "Wedding ring to go back to the {daughter/son}.",
        "Florist will rearrange the stands at the crematorium.",
        "Hearse to pass {the allotments/the old house} on the way.",
    )
    return w.world(needle, "status", 2, "ReferredToCoroner", new=True)


def crop_spraying(w: Builder) -> World:
    w.goal(
        "ReleaseSprayJob",
        "Spray as booked in calm weather. If drift could hurt pollinators kept nearby, give two days' warning first.",
        Spray="Send the sprayer today",
        Warn="Give warning and spray later",
    )
    owners = w.many("Landholder", 70, label=PERSON, phone="07### ######")
    fields = w.many(
        "Field",
        240,
        label="{Long/Top/Church/Mill/Far} {Acre/Piece/Ground/Close}",
        holder=owners,
        crop=":Wheat|:Barley|:Rape|:Beans",
        hectares=(3.0, 34.0),
    )
    plots = w.many("Plot", 160, holder=owners, cover=":Grass|:Woodland|:Yard|:Scrub", hectares=(0.2, 6.0))
    w.many("Boundary", 520, field=fields, beyond=plots, form=":Hedge|:Ditch|:Fence|:Track", metres=(40, 600))
    w.many("Occupier", 60, label=PERSON, rents=plots, purpose=":Storage|:Firewood|:Hay|:Caravans")
    w.many(
        "SprayJob",
        520,
        field=fields,
        product=":Fungicide|:Herbicide|:Insecticide|:TraceElements",
        windKmh=(3, 9),
        date=days(-400, -2),
        status=":Applied",
    )
    field = w.one("Field", crop=":Beans")
    w.some("Boundary", 4, field=field)
    w.some("SprayJob", 6, field=field, product=":Fungicide|:Herbicide")
    job = w.subject("SprayJob", status=":Booked", field=field, product=":Insecticide", date=day(0))
    w.notes(
        "OperatorNote about text",
        260,
        fields,
        [field, job],
        "Low-drift nozzles {fitted/cleaned}.",
        "Calm weather, finished by {ten/noon}.",
        "Gate key is kept nearby, ask at the {house/yard}.",
        "Warning light on the {boom/pump} was a loose plug.",
    )
    plot = w.one("Plot", cover=":Grass")
    w.one("Boundary", field=field, beyond=plot, form=":Fence")
    return w.world(w.one("Occupier", rents=None, purpose=None, hivesOn=plot), "relation", 3, "hivesOn")


def tree_surgery(w: Builder) -> World:
    w.goal(
        "SendCrew",
        "Send the crew to do the quoted work unless it would break wildlife or planning law. Then survey first.",
        Send="Send the crew",
        Survey="Stand down and survey",
    )
    clients = w.many("Client", 240, label=PERSON, address=ADDRESS)
    trees = w.many(
        "Tree", 480, owner=clients, species=":Sycamore|:Ash|:Leylandii|:Birch|:Oak", metres=(4, 26), stemCm=(15, 110)
    )
    crews = w.many("Crew", 5, leader=PERSON, climbers=(1, 3))
    jobs = w.many(
        "Job",
        450,
        tree=trees,
        crew=crews,
        work=":Reduce|:Fell|:Deadwood|:Pollard",
        quote=(180.0, 2600.0),
        status=":Paid|:Invoiced",
    )
    job = w.subject("Job", status=":Scheduled", tree=w.one("Tree", species=":Leylandii"), work=":Fell")
    w.notes(
        "Message job text",
        420,
        jobs,
        [job],
        "Council says no planning consent is needed.",
        "Crew can park {on the drive/by the garage} and use the kitchen at break.",
        "Leave some logs for a wildlife corner.",
        "Happy with the quoted price; mother-in-law will be in.",
        "Mind the {greenhouse/washing line/pond}.",
    )
    needle = w.one(
        "Message",
        job=job,
        date=day(0),
        text="See you at ten. Two blackbirds have been in and out of it all week with beaks full of worms!",
    )
    return w.world(needle, "note", 1, "beaks full of worms", new=True)


def university_library(w: Builder) -> World:
    w.goal(
        "WeedCopy",
        "Withdraw a copy that is rarely borrowed, unless readers are about to need it. Then keep it on the shelf.",
        Withdraw="Withdraw the copy",
        Keep="Keep it on the shelf",
    )
    publishers = w.many("Publisher", 30, label=FIRM)
    titles = w.many(
        "Title",
        480,
        label="{Principles of/Essays on/A History of/Readings in} {Trade/Optics/Rhetoric/Soils/Kinship/Logic/Empire}",
        author=PERSON,
        publisher=publishers,
        year=(1958, 2020),
    )
    copies = w.many(
        "Copy", 700, title=titles, barcode="30######", loansInFiveYears=(0, 40), floor=(1, 4), status=":Shelved|:OnLoan"
    )
    w.many("Module", 60, code="{HIS/ECO/PHY/ANT}###", convenor=PERSON, enrolled=(12, 160), starts=days(110, 140))
    w.many("Loan", 450, copy=copies, borrower=":Undergraduate|:Staff|:Visitor", returned=days(-1800, -1))
    w.notes(
        "CatalogueNote item text",
        240,
        titles + copies,
        [],
        "Readers have pencilled in the margins.",
        "Spine {label/tape} will need replacing.",
        "Found on the wrong shelf, {reshelved/record corrected}.",
        "Cover image borrowed from the {paperback/second edition}.",
    )
    module = w.one("Module", enrolled=85)
    needle = w.one("Title", setTextFor=module)
    copy = w.subject("Copy", status=":ListedForWeeding", title=needle, loansInFiveYears=0)
    w.some("CatalogueNote", 3, item=copy)
    return w.world(needle, "relation", 1, "setTextFor")


def brewery(w: Builder) -> World:
    w.goal(
        "PackageBatch",
        "Can a batch once it is in specification, unless any ingredient has been recalled. Then hold it in the tank.",
        Can="Run the canning line",
        Hold="Hold in the tank",
    )
    suppliers = w.many("Supplier", 20, label=FIRM, audited=days(-600, -30))
    deliveries = w.many(
        "Delivery", 170, supplier=suppliers, arrived=days(-400, -30), docket="D#####", standing=":Accepted|:UsedUp"
    )
    sacks = w.many("Sack", 480, delivery=deliveries, contents=":PaleMalt|:Hops|:Wheat|:Oats|:CrystalMalt", kg=[25, 5])
    batches = w.many(
        "Batch",
        110,
        beer=":Pale|:Bitter|:Stout|:Lager",
        hectolitres=[20, 40],
        abv=(4.0, 5.2),
        labResult=":InSpec",
        stage=":Canned|:Kegged",
    )
    w.many("Addition", 800, batch=batches, sack=sacks, vessel=":MashTun|:Kettle", by=PERSON)
    batch = w.subject("Batch", stage=":Conditioned", beer=":Stout")
    w.some("Addition", 11, batch=batch)
    w.notes(
        "CellarLog about text",
        240,
        batches + deliveries,
        [batch],
        "Tank {purged/cleaned}, hold at # C.",
        "Ingredient list on the can {checked/reprinted}.",
        "Head brewer recalled that last year's was {drier/paler}.",
        "Specification sheet sent to the {wholesaler/taproom}.",
    )
    needle = w.one("Delivery", standing=":RecalledForGlass", arrived=day(-35))
    w.one("Addition", batch=batch, sack=w.one("Sack", delivery=needle, contents=":Oats"), vessel=":MashTun")
    return w.world(needle, "status", 3, "RecalledForGlass")


def dive_resort(w: Builder) -> World:
    w.goal(
        "ConfirmDive",
        "Put a qualified guest on the boat unless the dive would put their health at risk. Then offer snorkelling.",
        Dive="Add to the boat list",
        Snorkel="Offer snorkelling instead",
    )
    guests = w.many("Guest", 280, label=PERSON, card=":Advanced|:Rescue|:Divemaster", loggedDives=(25, 400))
    sites = w.many("Site", 18, label="{Turtle/Manta/Coral/Anchor} {Wall/Point/Garden/Reef}", metres=(16, 30))
    w.many("Dive", 750, guest=guests, site=sites, date=days(-120, -1), leaves="08:30|14:00", status=":Logged")
    w.many(
        "Extra",
        620,
        guest=guests,
        what="{Massage/Sunset cruise/Cooking class/Village walk/Beach dinner}|Taxi to {town/the market}|Laundry",
        date=days(-120, 3),
        time="1{0/1/7/8}:{00/30}",
        price=(8.0, 90.0),
    )
    guest = w.one("Guest")
    w.some("Dive", 7, guest=guest, date=days(-6, -1))
    w.some("Extra", 6, guest=guest, date=days(-6, -1))
    w.subject("Dive", status=":Requested", guest=guest, date=day(0), leaves="14:00")
    w.notes(
        "DeskNote guest text",
        260,
        guests,
        [guest],
        "Health form signed, nothing declared.",
        "Takes a camera on the boat at own risk.",
        "Partner prefers snorkelling.",
        "Needs # kg of lead and a {medium/large} jacket.",
    )
    needle = w.one("Extra", guest=guest, what="Airport shuttle for flight QR673", date=day(0), time="19:30")
    return w.world(needle, "record", 2, "flight QR673")


def soil_laboratory(w: Builder) -> World:
    w.goal(
        "AuthoriseResult",
        "Report a result if the blanks in its run were clean. Otherwise repeat the analysis.",
        Report="Report to the client",
        Repeat="Repeat the analysis",
    )
    clients = w.many("Client", 40, label=FIRM)
    samples = w.many("Sample", 380, client=clients, pit="TP##", depthM=(0.1, 3.0), matrix=":Clay|:Sand|:MadeGround")
    runs = w.many("Run", 55, instrument=":Icp1|:Icp2", analyst=PERSON, date=days(-90, -2))
    w.many("Blank", 330, run=runs, vial=(1, 90), leadMgKg=(0.01, 0.4))
    w.many("Spike", 160, run=runs, vial=(1, 90), recoveryPercent=(93.0, 107.0))
    w.many("Result", 650, sample=samples, run=runs, leadMgKg=(12.0, 240.0), status=":Reported")
    run = w.one("Run", date=day(-1))
    w.some("Blank", 7, run=run)
    w.some("Spike", 3, run=run)
    w.some("Result", 24, run=run, status=":Draft")
    sample = w.one("Sample")
    w.subject("Result", status=":ToAuthorise", sample=sample, run=run, leadMgKg=91.2)
    w.notes(
        "BenchNote about text",
        230,
        runs + samples,
        [run, sample],
        "Repeat client, report as {PDF/spreadsheet}.",
        "Blanks on the order form filled in by phone.",
        "Bench left clean, {argon/rinse} topped up.",
        "{Stones/Roots} removed before analysis.",
    )
    return w.world(w.one("Blank", run=run, leadMgKg=38.604), "number", 2, "38.604")


def removals(w: Builder) -> World:
    w.goal(
        "CrewMove",
        "Send the standard van and two porters unless the job is more than they can safely handle. "
        "Then book the specialist team.",
        Standard="Send two porters",
        Specialist="Book the specialist team",
    )
    customers = w.many("Customer", 110, label=PERSON, source=":Web|:Referral|:Agent")
    moves = w.many(
        "Move",
        110,
        customer=customers,
        origin=ADDRESS,
        destination=ADDRESS,
        floor=(0, 3),
        miles=(2, 140),
        status=":Completed",
    )
    w.many(
        "Item",
        1400,
        move=moves,
        label="{Carton/Chair/Table/Cabinet/Chest/Bookcase/Mattress/Desk}",
        room=":Lounge|:Bedroom|:Kitchen|:Study|:Garage",
        kg=(6, 55),
    )
    move = w.subject("Move", status=":Accepted", floor=2)
    w.some("Item", 46, move=move)
    w.notes(
        "SurveyNote move text",
        240,
        moves,
        [move],
        "Van can park safely {outside/round the corner}.",
        "Loose handle on the {wardrobe/dresser}, already so.",
        "Standard cover chosen, two more {cartons/blankets} wanted.",
        "Porters to ring flat # on arrival.",
    )
    return w.world(w.one("Item", move=move, label="Cabinet", room=":Study", kg=410), "number", 1, "410")


def documentary(w: Builder) -> World:
    w.goal(
        "LockSequence",
        "Lock a sequence if we have permission to show everyone in it. Otherwise send it back to the edit.",
        Lock="Lock the picture",
        Recut="Send back to the edit",
    )
    episodes = w.many("Episode", 8, label="The {Harbour/Market/Ward/Estate}, part #", minutes=(44, 58))
    people = w.many(
        "Contributor",
        170,
        label=PERSON,
        role=":Resident|:Trader|:Official|:Visitor",
        phone="07### ######",
        releaseSigned=days(-260, -30),
    )
    clips = w.many("Clip", 620, roll="{A/B}###", features=people, seconds=(4, 190), shot=":Interview|:Actuality")
    sequences = w.many("Sequence", 70, episode=episodes, editor=PERSON, version=(2, 9), status=":Locked|:Graded")
    w.many("Cut", 700, sequence=sequences, clip=clips, frames=(40, 900))
    sequence = w.subject("Sequence", status=":FineCut")
    w.some("Cut", 13, sequence=sequence)
    w.notes(
        "ViewingNote about text",
        260,
        sequences + clips,
        [sequence],
        "Everyone likes the {opening/ending}.",
        "Permission to park the {van/jib} was in the location fee.",
        "Show more of the {street/sky} before the title.",
        "Sound drifts out of lock by # frames, fixed in the edit.",
    )
    needle = w.one("Contributor", label="Wanda Okoro", releaseSigned=None)
    w.one("Cut", sequence=sequence, clip=w.one("Clip", features=needle, shot=":Interview"))
    return w.world(needle, "missing", 3, "Wanda Okoro")


def print_shop(w: Builder) -> World:
    w.goal(
        "MakePlates",
        "Make plates if the job has the artwork that the customer now wants. Otherwise return it to prepress.",
        Plate="Make the plates",
        Return="Return to prepress",
    )
    customers = w.many("Customer", 90, label=FIRM, terms=":Account|:Prepaid")
    files = w.many(
        "Upload",
        650,
        filename="{brochure/menu/flyer/catalogue}_{final/print/v2/v3}_###.pdf",
        pages=[4, 2, 16, 32],
        preflight=":Passed",
        received=days(-300, -4),
    )
    stocks = w.many("Stock", 25, finish=":Silk|:Gloss|:Uncoated", gsm=[130, 170, 300])
    jobs = w.many(
        "Job", 520, customer=customers, file=files, stock=stocks, copies=[1000, 500, 5000, 20000], status=":Despatched"
    )
    w.many("Proof", 400, job=jobs, form=":Soft|:Hard", outcome=":Approved")
    file = w.one("Upload", filename="catalogue_final_212.pdf", pages=32, received=day(-3))
    job = w.subject("Job", status=":Imposed", file=file, copies=20000)
    w.one("Proof", job=job)
    w.notes(
        "TicketNote job text",
        280,
        jobs,
        [job],
        "Customer wants {boxes of 250/a morning delivery}.",
        "Artwork has # mm bleed, fine for prepress.",
        "Keep the plates for a reprint.",
        "Return the {pallet/sample} with the driver.",
    )
    needle = w.one("Upload", filename="catalogue_final_213.pdf", pages=32, received=day(0), supersedes=file)
    return w.world(needle, "relation", 2, "supersedes", new=True)


def ski_patrol(w: Builder) -> World:
    w.goal(
        "OpenRun",
        "Open a groomed run unless there is avalanche danger above it. Then keep it shut for control work.",
        Open="Drop the rope",
        Shut="Keep shut for control work",
    )
    runs = w.many(
        "Run", 48, label="{Marmot/Larch/Glacier/Chamois} {Bowl/Gully/Traverse/Way}", grade=":Blue|:Red|:Black"
    )
    slopes = w.many("Slope", 130, above=runs, aspect=":N|:NE|:E|:S|:W", degrees=(24, 44), altitude=(2300, 3400))
    w.many("Grooming", 650, run=runs, machine="Cat #", night=days(-40, -1), passes=(2, 8))
    w.many("Opening", 600, run=runs, date=days(-40, -1), skiers=(60, 2400), status=":Swept")
    run = runs[21]
    slope = w.one("Slope", above=run, aspect=":NE", degrees=38)
    w.one("Grooming", run=run, night=day(0))
    w.subject("Opening", status=":Pending", run=run, date=day(0), skiers=None)
    w.notes(
        "RadioLog place text",
        420,
        slopes + runs,
        [slope, run],
        "Avalanche {beacon check/dog exercise} finished.",
        "Danger sign {straightened/dug out} above the hut.",
        "Firm and well bonded, ## cm at the stake.",
        "Groomed edge marked with # poles.",
        "Speed control fence put back up.",
    )
    needle = w.one(
        "RadioLog",
        place=slope,
        date=day(0),
        text="Big whumpf as I stepped off the ridge, and cracks shot out twenty metres from my tips. Backing off.",
    )
    return w.world(needle, "note", 3, "whumpf", new=True)


def car_hire(w: Builder) -> World:
    w.goal(
        "HandOverCar",
        "Hand over the allocated car if it is clean and roadworthy. Otherwise swap it for another.",
        HandOver="Hand over the keys",
        Swap="Allocate another car",
        Upsell="Offer a paid upgrade",
    )
    branches = w.many("Branch", 8, label="{Airport/Station/City/Docks} {North/South}")
    cars = w.many(
        "Car",
        240,
        plate="{AB/KX/LM}7# {DRT/HNE/WPA}",
        branch=branches,
        group=":Compact|:Estate|:Suv",
        miles=(900, 42000),
        valet=":Done",
        makerCampaign="|:NoneOpen|:Completed|:MapUpdate",
    )
    drivers = w.many("Driver", 420, label=PERSON, licenceHeldYears=(3, 40))
    w.many("Rental", 800, car=cars, driver=drivers, starts=days(-300, -15), nights=(1, 14), status=":Returned")
    needle = w.one("Car", makerCampaign=":StopDrive")
    w.some("Rental", 14, car=needle)
    rental = w.subject("Rental", status=":AtCounter", car=needle, starts=day(0))
    w.notes(
        "LotNote about text",
        330,
        cars,
        [needle, rental],
        "Clean inside, {fuel/screenwash} topped up.",
        "Stone chip on the {bonnet/mirror}, still roadworthy.",
        "Swap the {mats/parcel shelf} when one comes in.",
        "Allocated to bay ##.",
    )
    return w.world(needle, "status", 1, "StopDrive")


def oyster_farm(w: Builder) -> World:
    w.goal(
        "HarvestBed",
        "Lift oysters for sale on a suitable tide unless they may be unsafe to eat. Then leave them and take samples.",
        Lift="Lift and pack",
        Sample="Leave and take samples",
    )
    creeks = w.many("Creek", 14, label="{Salt/Heron/Mill/Tide} {Creek/Fleet/Reach/Pool}", classification=":A|:B")
    beds = w.many("Bed", 110, creek=creeks, trestles=(20, 160), seeded=days(-1100, -600))
    w.many(
        "HarbourNotice",
        380,
        creek=creeks,
        event=":BuoyMoved|:DinghyRace|:MooringWork|:BirdCount|:SlipwayClosed|:DepthSurvey",
        hours=(1, 16),
        date=days(-300, 0),
    )
    w.many("Grading", 550, bed=beds, meanGrams=(55.0, 120.0), bags=(10, 90), date=days(-300, -2))
    w.many("Harvest", 480, bed=beds, dozens=(40, 600), lowWaterM=(0.2, 0.9), date=days(-300, -3), status=":Sold")
    creek = creeks[6]
    bed = w.one("Bed", creek=creek)
    w.some("Grading", 6, bed=bed)
    harvest = w.subject("Harvest", status=":Planned", bed=bed, date=day(0))
    w.notes(
        "BoatLog about text",
        260,
        beds,
        [bed, harvest],
        "Bags turned on the {morning/evening} tide.",
        "Unsafe rung on the {jetty/barge} ladder replaced.",
        "Chef took samples, says they eat well.",
        "Old {tractor/grader} put up for sale.",
    )
    needle = w.one("HarbourNotice", creek=creek, event=":SewageOverflow", hours=14, date=day(-1))
    return w.world(needle, "record", 3, "SewageOverflow")


def travel_agency(w: Builder) -> World:
    w.goal(
        "IssueTickets",
        "Issue the tickets once a booking is paid, unless a traveller could be turned away at the border. "
        "Then call the customer first.",
        Issue="Issue the tickets",
        Call="Call the customer",
    )
    tours = w.many("Tour", 40, country=":Thailand|:Vietnam|:Peru|:Kenya|:Jordan", nights=(7, 18), operator=FIRM)
    bookings = w.many(
        "Booking", 280, tour=tours, departs=days(-400, -20), total=(1800.0, 9800.0), balance=0, status=":Travelled"
    )
    w.many(
        "Passenger",
        760,
        booking=bookings,
        label=PERSON,
        nationality=":British|:Irish",
        passportExpires=days(420, 3600),
        meal="||:Vegetarian|:Halal",
    )
    w.many("Payment", 520, booking=bookings, method=":Card|:Transfer", amount=(200.0, 4500.0))
    booking = w.subject("Booking", status=":PaidUp", tour=w.one("Tour", country=":Thailand"), departs=day(45))
    w.some("Passenger", 8, booking=booking)
    w.some("Payment", 3, booking=booking)
    w.notes(
        "BookingNote booking text",
        280,
        bookings,
        [booking],
        "Customer wants the tickets {posted/by email}.",
        "Asked about a day trip to the border market.",
        "One traveller has just turned {forty/sixty}, cake arranged.",
        "Seat issue sorted after a call to the airline.",
    )
    return w.world(w.one("Passenger", booking=booking, passportExpires=day(38)), "date", 1, str(day(38)))


def scaffolding(w: Builder) -> World:
    w.goal(
        "HandOverScaffold",
        "Tag a scaffold as ready if each of its anchors has been load tested. Otherwise send the gang back.",
        Tag="Hang the green tag",
        SendBack="Send the gang back",
    )
    gangs = w.many("Gang", 10, chargehand=PERSON, size=(2, 5))
    sites = w.many("Site", 60, address=ADDRESS, contractor=FIRM)
    scaffolds = w.many(
        "Scaffold",
        85,
        site=sites,
        gang=gangs,
        lifts=(3, 9),
        duty=":General|:Light|:Heavy",
        status=":Dismantled|:InUse",
    )
    w.many(
        "Tie",
        1150,
        scaffold=scaffolds,
        position="{North/East/South/West} #-#",
        fixedInto=":Brick|:Concrete|:Stone",
        pulledToKn=(7.6, 9.5),
    )
    w.many("Load", 260, scaffold=scaffolds, tubes=(40, 400), boards=(20, 180), fittings=(100, 900))
    scaffold = w.subject("Scaffold", status=":Erected", lifts=7)
    w.some("Tie", 23, scaffold=scaffold)
    w.some("Load", 3, scaffold=scaffold)
    w.notes(
        "YardNote about text",
        240,
        scaffolds + sites,
        [scaffold],
        "Next load is ready in the yard.",
        "{Alarm/Gin wheel/Hoarding light} tested.",
        "Gang parks behind the Anchor pub.",
        "Tag holder fixed by the {ladder/gate}.",
    )
    needle = w.one("Tie", scaffold=scaffold, position="West 6-10", pulledToKn=None)
    return w.world(needle, "missing", 1, "West 6-10", new=True)


WORLDS = [
    build(trade)
    for trade in (
        aircraft_maintenance,
        pharmacy,
        hotel,
        museum,
        lettings,
        funeral_home,
        crop_spraying,
        tree_surgery,
        university_library,
        brewery,
        dive_resort,
        soil_laboratory,
        removals,
        documentary,
        print_shop,
        ski_patrol,
        car_hire,
        oyster_farm,
        travel_agency,
        scaffolding,
    )
]
